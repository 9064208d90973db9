package figure

import "github.com/isosweep/isosweep/ml/matrix"

const maxSurfacePoints = 5000

// buildSurfaceFigures draws a generated surface in 3-D, flattened by its formula, and as each method with m = 2 embeds it.
func (b *builder) buildSurfaceFigures() []Figure {
	dataset := b.dataset
	if len(dataset.heights) == 0 {
		return nil
	}
	spacePanel := Panel{Title: "The data", Subtitle: b.results.Dataset.Name}
	flatPanel := Panel{Title: "The surface laid flat", Subtitle: "from its formula"}
	dataset.plotDataSpace(&spacePanel, dataset.getFirstRows(maxSurfacePoints))
	chart := dataset.gatherRows(maxSurfacePoints, func(split int) matrix.Rows { return dataset.splits[split].Chart })
	flatPanel.setScatter(chart, "length along the curve", "x3")
	dataset.colourPoints(spacePanel.Points)
	dataset.colourPoints(flatPanel.Points)
	f := Figure{ID: "surface", Section: GeometrySection, Title: "The surface and its latent spaces", Panels: []Panel{spacePanel, flatPanel}}
	for _, t := range b.filterRepresentatives(func(t trial) bool { return t.mayHaveEmbeddings() && t.Latent == 2 }) {
		f.Panels = append(f.Panels, b.buildLatentPanel(t, maxSurfacePoints))
	}
	f.Caption = "An isometry under the identity metric is the flat surface, up to scale, position and orientation. " +
		"Another metric stretches the parts that it weighs more. " + b.describePoints(2, maxSurfacePoints)
	return []Figure{dataset.addLegend(f)}
}

// plotDataSpace plots rows of two or three columns. For a generated surface it swaps the y and z axes, to show its curvature.
func (d *shuffledDataset) plotDataSpace(p *Panel, points matrix.Dense) {
	p.setScatter(points, d.getScaledColumnName(0), d.getScaledColumnName(1), d.getScaledColumnName(2))
	if len(d.heights) > 0 {
		p.Points.Y, p.Points.Z = p.Points.Z, p.Points.Y
		p.Y, *p.Z = *p.Z, p.Y
	}
}
