package tsne

import "math"

// maxGroupSize is the largest number of nearby points that share one traversal of the tree, and so one sourceList.
const maxGroupSize = 64

// objective evaluates the KL divergence and its gradient.
type objective struct {
	graph affinityGraph
	tree  *tree
	// sources and gradients are buffers.
	sources   sourceList
	gradients []vector
}

func newObjective(graph affinityGraph, positions []vector) *objective {
	return &objective{graph: graph, tree: newTree(positions), gradients: make([]vector, len(positions))}
}

// computeGradients returns Σⱼ (exaggeration·pᵢⱼ − wᵢⱼ/Z)·wᵢⱼ·(yᵢ − yⱼ) for each row i. With exaggeration 1,
// that is a quarter of the gradient of the KL divergence. The result is valid until the next call of a method.
func (o *objective) computeGradients(positions []vector, exaggeration float32) []vector {
	gradients := o.gradients
	normaliser := o.computeRepulsion(gradients, positions)
	for i, repulsion := range gradients {
		gradients[i] = repulsion.scale(float32(-1 / normaliser))
	}
	for i, edges := range o.graph {
		position := positions[i]
		gradient := gradients[i]
		for _, e := range edges {
			offset := position.subtract(positions[e.neighbor])
			attraction := offset.scale(exaggeration * e.affinity / (1 + offset.dot(offset)))
			gradient = gradient.add(attraction)
			gradients[e.neighbor] = gradients[e.neighbor].subtract(attraction)
		}
		gradients[i] = gradient
	}
	return gradients
}

// computeRepulsion sets forces[i] to Σⱼ wᵢⱼ²·(yᵢ − yⱼ) and returns Z, both by the Barnes-Hut approximation.
func (o *objective) computeRepulsion(forces, positions []vector) (normaliser float64) {
	o.tree.rebuild(positions)
	for index := 0; index < len(o.tree.nodes); {
		group := &o.tree.nodes[index]
		if group.countPoints() > maxGroupSize {
			index++
			continue
		}
		o.tree.collectSources(&o.sources, group.bounds)
		for _, point := range o.tree.points[group.from:group.to] {
			force, kernelSum := o.sources.sumRepulsion(point.position)
			forces[point.row] = force
			normaliser += float64(kernelSum) - 1 // The sources include the point itself, with the kernel 1.
		}
		index = int(group.subtreeEnd)
	}
	return normaliser
}

// computeDivergence returns the KL divergence.
func (o *objective) computeDivergence(positions []vector) float64 {
	normaliser := o.computeRepulsion(o.gradients, positions)
	var sum float64
	for i, edges := range o.graph {
		for _, e := range edges {
			if e.affinity > 0 {
				offset := positions[i].subtract(positions[e.neighbor])
				similarity := 1 / (float64(1+offset.dot(offset)) * normaliser)
				sum += float64(e.affinity) * math.Log(float64(e.affinity)/similarity)
			}
		}
	}
	return 2 * sum // Each edge represents both pᵢⱼ and pⱼᵢ.
}
