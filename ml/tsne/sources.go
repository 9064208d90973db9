package tsne

// laneCount is the number of float32 values in a SIMD register.
const laneCount = 8

// sourceList holds the sources of repulsion. A source is a position with a mass, which is the number of rows that it
// represents.
type sourceList struct {
	// blocks holds source i in lane i%laneCount of block i/laneCount. The unused lanes of the last block have mass 0.
	blocks []sourceBlock
	count  uint
}

type sourceBlock struct{ x, y, z, mass [laneCount]float32 }

func (s *sourceList) reset() {
	s.blocks = s.blocks[:0]
	s.count = 0
}

func (s *sourceList) add(position vector, mass float32) {
	lane := s.count % laneCount
	if lane == 0 {
		s.blocks = append(s.blocks, sourceBlock{})
	}
	block := &s.blocks[len(s.blocks)-1]
	block.x[lane], block.y[lane], block.z[lane] = position.x, position.y, position.z
	block.mass[lane] = mass
	s.count++
}

// sumRepulsionScalar returns Σ mass·w²·(target − source) and Σ mass·w over the sources, where w is the kernel of the target
// and the source. It is the portable form of sumRepulsion.
func (s *sourceList) sumRepulsionScalar(target vector) (force vector, kernelSum float32) {
	for i := range s.blocks {
		block := &s.blocks[i]
		for lane, mass := range &block.mass {
			offset := target.subtract(vector{block.x[lane], block.y[lane], block.z[lane]})
			kernel := 1 / (1 + offset.dot(offset))
			kernelSum += mass * kernel
			force = force.add(offset.scale(mass * kernel * kernel))
		}
	}
	return force, kernelSum
}
