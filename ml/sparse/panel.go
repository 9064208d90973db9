package sparse

// PanelWidth is the number of vectors in a Panel. Eight float64 values fill a cache line.
const PanelWidth = 8

// Panel is a row-major matrix [n, PanelWidth] of column vectors, so that one pass over a sparse matrix multiplies them all.
type Panel [][PanelWidth]float64

// Load copies at most PanelWidth vectors into the panel's first columns, and zeroes the other columns.
func (p Panel) Load(vectors [][]float64) {
	clear(p)
	for c, v := range vectors {
		for i := range p {
			p[i][c] = v[i]
		}
	}
}

// Store copies the panel's first len(vectors) columns to vectors.
func (p Panel) Store(vectors [][]float64) {
	for c, v := range vectors {
		for i := range p {
			v[i] = p[i][c]
		}
	}
}

// StepRecurrence sets y to a·m·x + b·z + c·y, one step of a three-term recurrence. y must not alias x.
func (m Matrix) StepRecurrence(y, x, z Panel, a, b, c float64) { m.stepRecurrence(y, x, z, a, b, c) }

func (m Matrix) stepRecurrenceScalar(y, x, z Panel, a, b, c float64) {
	for i := range y {
		columns, values := m.Row(i)
		for half := 0; half < PanelWidth; half += 4 {
			var s0, s1, s2, s3 float64
			for offset, j := range columns {
				w := values[offset]
				v := (*[4]float64)(x[j][half:])
				s0, s1, s2, s3 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3]
			}
			for lane, sum := range [4]float64{s0, s1, s2, s3} {
				y[i][half+lane] = a*sum + b*z[i][half+lane] + c*y[i][half+lane]
			}
		}
	}
}
