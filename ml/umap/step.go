package umap

// stepFunc is one optimiser step: it applies one SGD update per edge.
type stepFunc func(l *optimiser, edges []edge, learningRate float32)

func selectStep(dimensions int) stepFunc {
	switch dimensions {
	case 2:
		return (*optimiser).step2D
	case 3:
		return (*optimiser).step3D
	}
	return selectWideStep(dimensions)
}

// drawNegativeSamples returns consecutive rows of o.tails, which has n rows, from a random index with wraparound.
func (o *optimiser) drawNegativeSamples(n int) (rows [negativeSampleCount][]float32) {
	for i, offset := 0, o.randomIndex(n); i < negativeSampleCount; i++ {
		rows[i] = o.tails.Row(offset)
		offset++
		if offset == n {
			offset = 0
		}
	}
	return rows
}

// stepGeneric is the stepFunc for any dimension. All repulsive gradients are evaluated at the head's position after
// attraction.
func (o *optimiser) stepGeneric(edges []edge, learningRate float32) {
	m, n := o.tails.Cols, o.tails.Len()
	for _, edge := range edges {
		head, tail := o.heads.Row(int(edge.head))[:m], o.tails.Row(int(edge.tail))[:m]
		var squared float32
		for j, v := range head {
			squared += (v - tail[j]) * (v - tail[j])
		}
		attraction := learningRate * o.attraction[tableIndex(squared)]
		negatives := o.drawNegativeSamples(n)
		tailAttraction := attraction * o.tailWeight
		// The loop over the five negative samples is unrolled. pa to pe hold their squared distances, then their
		// coefficients.
		a, b, c, d, e := negatives[0][:m], negatives[1][:m], negatives[2][:m], negatives[3][:m], negatives[4][:m]
		var pa, pb, pc, pd, pe float32
		for j, v := range head {
			difference := v - tail[j]
			v -= attraction * difference
			head[j], tail[j] = v, tail[j]+tailAttraction*difference
			da, db, dc, dd, de := v-a[j], v-b[j], v-c[j], v-d[j], v-e[j]
			pa, pb, pc, pd, pe = pa+da*da, pb+db*db, pc+dc*dc, pd+dd*dd, pe+de*de
		}
		pa, pb, pc, pd, pe = o.repulsion[tableIndex(pa)], o.repulsion[tableIndex(pb)], o.repulsion[tableIndex(pc)],
			o.repulsion[tableIndex(pd)], o.repulsion[tableIndex(pe)]
		for j, v := range head {
			head[j] = v + learningRate*(pa*(v-a[j])+pb*(v-b[j])+pc*(v-c[j])+pd*(v-d[j])+pe*(v-e[j]))
		}
	}
}

// step2D is stepGeneric for two dimensions, with the coordinates in registers.
func (o *optimiser) step2D(edges []edge, learningRate float32) {
	heads, tails, f := o.heads.Data, o.tails.Data, o.forceTable
	for _, e := range edges {
		head, tail := (*[2]float32)(heads[2*int(e.head):]), (*[2]float32)(tails[2*int(e.tail):])
		dx, dy := head[0]-tail[0], head[1]-tail[1]
		attraction := learningRate * f.attraction[tableIndex(dx*dx+dy*dy)]
		x, y := head[0]-attraction*dx, head[1]-attraction*dy
		attraction *= o.tailWeight
		head[0], head[1] = x, y
		tail[0], tail[1] = tail[0]+attraction*dx, tail[1]+attraction*dy
		var sx, sy float32
		for i, offset := 0, 2*o.randomIndex(len(tails)/2); i < negativeSampleCount; i++ {
			dy, dx := y-tails[offset+1], x-tails[offset]
			repulsion := f.repulsion[tableIndex(dx*dx+dy*dy)]
			sx, sy = sx+repulsion*dx, sy+repulsion*dy
			offset += 2
			if offset == len(tails) {
				offset = 0
			}
		}
		head[0], head[1] = x+learningRate*sx, y+learningRate*sy
	}
}

// step3D is stepGeneric for three dimensions, with the coordinates in registers.
func (o *optimiser) step3D(edges []edge, learningRate float32) {
	heads, tails, f := o.heads.Data, o.tails.Data, o.forceTable
	for _, e := range edges {
		head, tail := (*[3]float32)(heads[3*int(e.head):]), (*[3]float32)(tails[3*int(e.tail):])
		dx, dy, dz := head[0]-tail[0], head[1]-tail[1], head[2]-tail[2]
		attraction := learningRate * f.attraction[tableIndex(dx*dx+dy*dy+dz*dz)]
		x, y, z := head[0]-attraction*dx, head[1]-attraction*dy, head[2]-attraction*dz
		attraction *= o.tailWeight
		head[0], head[1], head[2] = x, y, z
		tail[0], tail[1], tail[2] = tail[0]+attraction*dx, tail[1]+attraction*dy, tail[2]+attraction*dz
		var sx, sy, sz float32
		for i, offset := 0, 3*o.randomIndex(len(tails)/3); i < negativeSampleCount; i++ {
			dz, dy, dx := z-tails[offset+2], y-tails[offset+1], x-tails[offset]
			repulsion := f.repulsion[tableIndex(dx*dx+dy*dy+dz*dz)]
			sx, sy, sz = sx+repulsion*dx, sy+repulsion*dy, sz+repulsion*dz
			offset += 3
			if offset == len(tails) {
				offset = 0
			}
		}
		head[0], head[1], head[2] = x+learningRate*sx, y+learningRate*sy, z+learningRate*sz
	}
}
