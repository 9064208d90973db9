package matrix

// SquaredDistance returns |a - b|². It sums squared differences in float64, which avoids cancellation.
func SquaredDistance(a, b []float32) float64 {
	if len(a) < 16 {
		return ShortSquaredDistance(a, b)
	}
	sum, n := squaredDistanceSIMD(a, b)
	return sum + ShortSquaredDistance(a[n:], b[n:])
}

// ShortSquaredDistance is an inlinable SquaredDistance. The two are bit-identical for fewer than 16 entries.
func ShortSquaredDistance(a, b []float32) float64 {
	b = b[:len(a)]
	var sum float64
	for i, v := range a {
		d := float64(v) - float64(b[i])
		sum += d * d
	}
	return sum
}

// SquaredNorms returns |row|² for each row.
func (m Dense) SquaredNorms() []float64 {
	origin := make([]float32, m.Cols)
	norms := make([]float64, m.Len())
	for i := range norms {
		norms[i] = SquaredDistance(m.Row(i), origin)
	}
	return norms
}
