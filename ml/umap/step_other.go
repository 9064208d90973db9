//go:build !(goexperiment.simd && amd64)

package umap

func selectWideStep(int) stepFunc { return (*optimiser).stepGeneric }
