package figure

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// A panel has pairColumnCount × pairRowCount pairs of an image and its reconstruction.
const pairColumnCount, pairRowCount = 6, 3

// buildReconstructionFigures compares a sample of test rows with each model's reconstructions of them.
func (b *builder) buildReconstructionFigures() []Figure {
	representatives, truncationNote := b.selectModelTrials(trial.hasDecoder)
	if b.dataset.err != nil || len(representatives) == 0 {
		return nil
	}
	dataset := b.dataset
	f := Figure{ID: "reconstructions", Section: DecoderSection, Title: "Reconstructions", ColumnCount: chooseColumnCount(len(representatives))}
	var rowCount int
	var draw func(p *Panel, reportRows Ints, inputs, outputs matrix.Dense)
	switch width := dataset.Train.Rows.Width(); {
	case dataset.Image.Size() > 0:
		rowCount = pairColumnCount * pairRowCount
		draw = dataset.plotImagePairs
		f.Caption = "Each test image of a seeded sample is shown above its reconstruction."
	case width == 2 || width == 3:
		rowCount = sampleSize
		draw = dataset.plotReconstructedPoints
		sample := describeSample(rowCount, dataset.Test.Rows.Len())
		f.Caption = fmt.Sprintf("The reconstructions of %s test rows, in the data's own space.", sample)
	default:
		rowCount = max(1, sampleSize/min(width, 20))
		draw = dataset.plotReconstructedValues
		f.Caption = fmt.Sprintf("Each point is one value of a test row, in standard deviations from its column's mean; "+
			"a seeded sample of at most %d. A perfect model's points lie on the line.", sampleSize)
	}
	reportRows, indices := dataset.findTestRows(rowCount)
	inputs := matrix.Gather(dataset.Test.Rows, indices)
	for _, t := range representatives {
		f.Panels = append(f.Panels, t.buildPanel("mse", func(p *Panel) error {
			outputs, err := b.runNetwork(t, composeAutoencoder, inputs)
			if err == nil {
				draw(p, reportRows, inputs, outputs)
			}
			return err
		}))
	}
	f.Caption += truncationNote
	if dataset.Image.Size() == 0 {
		f = dataset.addLegend(f)
	}
	return []Figure{f}
}

func (d *shuffledDataset) plotImagePairs(p *Panel, _ Ints, inputs, outputs matrix.Dense) {
	columns := min(pairColumnCount, inputs.Len())
	pairs := matrix.Dense{Cols: inputs.Cols}
	var labels []string
	for from := 0; from+columns <= inputs.Len(); from += columns {
		pairs.Data = slices.Concat(pairs.Data, inputs.Slice(from, from+columns).Data, outputs.Slice(from, from+columns).Data)
		labels = append(labels, "output", "input")
	}
	// On both axes, one unit is the height of an image.
	p.X = Axis{Max: float64(columns*d.Image.Width) / float64(d.Image.Height), Hidden: true}
	p.Y = newCategoryAxis("", labels)
	p.EqualScales = true
	p.Images = d.buildSpriteSheet(pairs, columns)
}

func (d *shuffledDataset) plotReconstructedPoints(p *Panel, reportRows Ints, _, outputs matrix.Dense) {
	d.plotDataSpace(p, outputs)
	p.Points.RowIndices = reportRows
	d.colourPoints(p.Points)
}

func (d *shuffledDataset) plotReconstructedValues(p *Panel, reportRows Ints, inputs, outputs matrix.Dense) {
	inputs.Data = slices.Clone(inputs.Data)
	d.standardiseRows(inputs)
	d.standardiseRows(outputs)
	p.Points = new(Points)
	shuffledCells := random.Stream(0, "cells", 0).Perm(len(inputs.Data))
	for _, i := range shuffledCells[:min(len(shuffledCells), sampleSize)] {
		p.Points.X, p.Points.Y = append(p.Points.X, inputs.Data[i]), append(p.Points.Y, outputs.Data[i])
		p.Points.RowIndices = append(p.Points.RowIndices, reportRows[i/inputs.Cols])
	}
	d.colourPoints(p.Points)
	p.X = fitAxis("value", linearOnly, p.Points.X, p.Points.Y)
	p.Y = fitAxis("reconstruction", linearOnly, p.Points.X, p.Points.Y)
	p.EqualScales = true
	ends := Floats{float32(p.X.Min), float32(p.X.Max)}
	p.Lines = []Line{{Class: NoClass, Colour: grey, X: ends, Y: ends, Dashed: true}}
}
