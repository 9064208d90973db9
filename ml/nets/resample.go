package nets

import "github.com/gomlx/gomlx/core/graph"

// Bilinear resizes images to size × size, as torch.nn.functional.interpolate does with align_corners=False.
func Bilinear(size int) LinearMap {
	return resample(size, func(i int, coefficients []float64) {
		last := len(coefficients) - 1
		source := max(0, (float64(i)+0.5)*float64(len(coefficients))/float64(size)-0.5)
		below := int(source)
		coefficients[below] += 1 - (source - float64(below))
		coefficients[min(below+1, last)] += source - float64(below)
	})
}

// AdaptiveMeanPooling averages images down, or repeats them up, to size × size, as torch.nn.AdaptiveAvgPool2d does.
func AdaptiveMeanPooling(size int) LinearMap {
	return resample(size, func(i int, coefficients []float64) {
		n := len(coefficients)
		window := coefficients[i*n/size : ((i+1)*n+size-1)/size] // From ⌊i·n/size⌋ to ⌈(i+1)·n/size⌉.
		for j := range window {
			window[j] = 1 / float64(len(window))
		}
	})
}

// resample applies a resampling matrix to the height and to the width. fillWeights sets each input's coefficient in output i.
func resample(size int, fillWeights func(i int, coefficients []float64)) LinearMap {
	return func(x *graph.Node) *graph.Node {
		// Each matmul moves its axis to the end, so axis 1 is first the height and then the width.
		for range 2 {
			coefficients := make([][]float64, size)
			for i := range coefficients {
				coefficients[i] = make([]float64, x.Shape().Dim(1))
				fillWeights(i, coefficients[i])
			}
			x = graph.DotGeneral(x, []int{1}, nil, graph.ConstAsDType(x.Graph(), x.DType(), coefficients), []int{1}, nil)
		}
		return graph.TransposeAllAxes(x, 0, 2, 3, 1)
	}
}
