package simclr

// rgbImage is an image with values in [0, 1]. Its adjust methods match torchvision's adjust_* functions.
type rgbImage struct{ r, g, b []float32 }

func splitChannels(image []float32) rgbImage {
	n := len(image) / 3
	return rgbImage{image[:n], image[n : 2*n], image[2*n:]}
}

func (p rgbImage) luma(i int) float32 { return 0.2989*p.r[i] + 0.587*p.g[i] + 0.114*p.b[i] }

// blendWithGray scales the difference between pixel i and the level gray by factor.
func (p rgbImage) blendWithGray(i int, gray, factor float32) {
	p.r[i] = clamp(lerp(gray, p.r[i], factor))
	p.g[i] = clamp(lerp(gray, p.g[i], factor))
	p.b[i] = clamp(lerp(gray, p.b[i], factor))
}

func clamp(v float32) float32 { return min(max(v, 0), 1) }

func (p rgbImage) adjustBrightness(factor float32) {
	for i := range p.r {
		p.blendWithGray(i, 0, factor)
	}
}

func (p rgbImage) adjustContrast(factor float32) {
	var mean float32
	for i := range p.r {
		mean += p.luma(i) / float32(len(p.r))
	}
	for i := range p.r {
		p.blendWithGray(i, mean, factor)
	}
}

func (p rgbImage) adjustSaturation(factor float32) {
	for i := range p.r {
		p.blendWithGray(i, p.luma(i), factor)
	}
}

// adjustHue rotates the hue by shift turns, from -0.5 to 0.5.
func (p rgbImage) adjustHue(shift float32) {
	for i, r := range p.r {
		g, b := p.g[i], p.b[i]
		value := max(r, g, b)
		chroma := value - min(r, g, b)
		var hue float32 // In sixths of the circle.
		switch {
		case chroma == 0:
			continue
		case value == r:
			hue = (g - b) / chroma
		case value == g:
			hue = 2 + (b-r)/chroma
		default:
			hue = 4 + (r-g)/chroma
		}
		channel := func(offset float32) float32 {
			k := hue + 6*shift + offset + 6
			k -= 6 * float32(int(k/6))
			return value - chroma*clamp(min(k, 4-k))
		}
		p.r[i], p.g[i], p.b[i] = channel(5), channel(3), channel(1)
	}
}

// jitterGray scales a grayscale image's brightness, and then its contrast.
func jitterGray(image []float32, brightness, contrast float32) {
	var mean float32
	for i, v := range image {
		image[i] = clamp(v * brightness)
		mean += image[i] / float32(len(image))
	}
	for i, v := range image {
		image[i] = clamp(lerp(mean, v, contrast))
	}
}
