//go:build !amd64

package device

// FlushDenormals does nothing: only x86 processors are slow on denormal numbers.
func (*Device) FlushDenormals() (restore func()) { return func() {} }
