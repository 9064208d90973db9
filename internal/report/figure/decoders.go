package figure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
)

const (
	// imageGridSide and columnGridSide are the sides of the grids on which the latent plane is decoded, for images and tables.
	imageGridSide, columnGridSide = 12, 32
	// maxDecodedColumns is the number of a table's leading columns that get a heat map.
	maxDecodedColumns = 12
	// outlierFraction is the fraction of the embeddings that the grid excludes at each end of each axis.
	outlierFraction = 0.01
	// maxOverlayPoints is the number of embeddings drawn over a column's heat map.
	maxOverlayPoints = 300
)

// buildDecodedPlaneFigures returns at most one figure, of the decoded latent planes of the trials with m = 2.
func (b *builder) buildDecodedPlaneFigures() []Figure {
	trials, truncationNote := b.selectModelTrials(func(t trial) bool { return t.hasDecoder() && t.Latent == 2 })
	switch {
	case b.dataset.err != nil || len(trials) == 0:
		return nil
	case b.dataset.Image.Size() == 0:
		return []Figure{b.buildDecodedColumnFigure(trials)}
	}
	f := Figure{
		ID: "decoded", Section: DecoderSection, Title: "The latent plane, decoded", ColumnCount: chooseColumnCount(len(trials)),
		Caption: "Each image is the decoder's output for the latent point at its centre. " +
			"The grid spans the middle 98% of the embeddings on each axis, so the axes have different scales." + truncationNote,
	}
	for _, t := range trials {
		f.Panels = append(f.Panels, t.buildPanel("mse", func(p *Panel) error {
			decoded, err := b.decodePlane(p, t, imageGridSide)
			if err != nil {
				return err
			}
			// A sprite sheet's first row is at the top, and a grid's is at the bottom.
			gridRows := slices.Collect(slices.Chunk(decoded.Data, imageGridSide*decoded.Cols))
			slices.Reverse(gridRows)
			p.Points = nil
			p.Images = b.dataset.buildSpriteSheet(matrix.Dense{Cols: decoded.Cols, Data: slices.Concat(gridRows...)}, imageGridSide)
			return nil
		}))
	}
	return []Figure{f}
}

// decodePlane fits the panel's axes to a trial's embeddings without outliers, and decodes a side × side grid over them.
func (b *builder) decodePlane(p *Panel, t trial, side int) (matrix.Dense, error) {
	if err := b.plotEmbeddings(p, t, sampleSize); err != nil {
		return matrix.Dense{}, err
	}
	p.prepareForGrid(outlierFraction, maxOverlayPoints)
	p.Points.Colour = nearBlack
	p.EqualScales = false
	return b.runNetwork(t, models.Parametric.Decoder, grid{p.X, p.Y, side}.listCentres())
}

// buildDecodedColumnFigure draws a table's leading columns as heat maps over the latent plane of the trial with the
// best validation score. It prefers regularised trials, if there are any.
func (b *builder) buildDecodedColumnFigure(trials []trial) Figure {
	score := b.results.Dataset.SelectionScore()
	if regularised := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.getAlpha() == 0 }); len(regularised) > 0 {
		trials = regularised
	}
	t := slices.MaxFunc(trials, func(x, y trial) int { return cmp.Compare(x.Validation[score], y.Validation[score]) })
	f := Figure{ID: "decoded", Section: DecoderSection, Title: "The latent plane of " + t.formatTitle() + ", decoded", ColumnCount: 1}
	var decoded matrix.Dense
	plane := t.buildPanel("", func(p *Panel) (err error) {
		decoded, err = b.decodePlane(p, t, columnGridSide)
		return err
	})
	if plane.MissingReason != "" {
		f.Panels = []Panel{plane}
		return f
	}
	b.dataset.standardiseRows(decoded)
	plane.Subtitle = plane.Title + ", trial " + t.ID
	for j := range min(decoded.Cols, maxDecodedColumns) {
		plane.Title = b.dataset.getColumnName(j)
		plane.HeatMap = &HeatMap{ColumnCount: columnGridSide, RowCount: columnGridSide, Values: copyColumn(decoded, j)}
		f.Panels = append(f.Panels, plane)
	}
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.Scale = newDivergingScale("standard deviations from the mean", 2.5)
	f.Caption = fmt.Sprintf("The decoder's output in the first %d of %d columns, over the middle 98%% of the embeddings on each axis. "+
		"Dots are embeddings. The trial is the best by validation %s, and a regularised one if there is any.",
		len(f.Panels), decoded.Cols, score)
	return f
}
