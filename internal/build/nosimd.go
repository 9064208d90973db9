//go:build !goexperiment.simd

package build

// SIMD says whether GoMLX was built with its fast CPU kernels.
const SIMD = false
