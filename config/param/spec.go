// Package param describes the parameters of a study: their values, defaults and domains.
package param

import "strings"

// Spec is one parameter of a study.
type Spec struct {
	Name    string
	Default any
	// Required makes it an error if a method omits the parameter.
	Required bool
	Domain   Domain
	// AlwaysDisplayed displays the parameter next to a trial's name even when the study has one value for it.
	AlwaysDisplayed bool
	// GridOnly keeps the parameter a grid axis under every search, so it accepts no range.
	GridOnly bool
	// Optional leaves the parameter out of a trial, and so out of its keys, unless the study sets it.
	Optional bool
	// OmitsDefault leaves an Optional parameter out of a trial's keys also if the study sets it to its Default. The trial has
	// that value only if it is one of several in a list.
	OmitsDefault bool
}

// IsInEffect reports whether value, which is nil if a trial has none, is part of the trial's keys.
func (p Spec) IsInEffect(value any) bool {
	if !p.Optional {
		return true
	}
	isOmitted := value == nil || p.OmitsDefault && AreEqual(value, p.Default)
	return !isOmitted
}

// RefersToInput reports whether value refers to a file, a model or a dataset.
func (p Spec) RefersToInput(value any) bool {
	_, isText := value.(string)
	return isText && (p.Domain.IsPath != nil || strings.HasSuffix(p.Name, ".dataset"))
}

// ListNames returns the Name of each of params.
func ListNames(params []Spec) []string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return names
}
