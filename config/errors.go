package config

import "fmt"

// InputError is an error in the user's input: a study, a setting, a file or an address.
type InputError struct{ error }

// Unwrap returns the cause.
func (e InputError) Unwrap() error { return e.error }

// BadInput returns an InputError whose cause is fmt.Errorf(format, args...).
func BadInput(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }
