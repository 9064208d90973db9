//go:build goexperiment.simd

package build

// SIMD is true if GoMLX was built with its fast CPU kernels.
const SIMD = true
