package figure

import (
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/step"
)

var errRowCountMismatch = errors.New("the embeddings and the stored dataset have different row counts")

// readEmbeddings returns a trial's embeddings of the first rowCount shuffled rows, or of all rows if there are fewer.
func (b *builder) readEmbeddings(t trial, rowCount int) (matrix.Dense, error) {
	if b.dataset.err != nil {
		return matrix.Dense{}, b.dataset.err
	}
	digest := t.getManifest(catalog.ScoreKind).Outputs[catalog.EmbeddingsBlob]
	return readBlob(b, digest, func(file []byte) (matrix.Dense, error) {
		r, err := tensorfile.Open(file, &struct{}{})
		if err != nil {
			return matrix.Dense{}, err
		}
		var splits []matrix.Rows
		for _, split := range b.dataset.splits {
			embeddings := tensorfile.GetMatrix(r, split.Name)
			if err := r.Err(); err != nil {
				return matrix.Dense{}, err
			}
			if embeddings.Len() != split.Rows.Len() {
				return matrix.Dense{}, errRowCountMismatch
			}
			splits = append(splits, embeddings)
		}
		return b.dataset.gatherRows(rowCount, func(split int) matrix.Rows { return splits[split] }), nil
	})
}

// buildLatentPanel plots at most maxPoints of a trial's embeddings, or their projection above step.MaxPlottedLatent.
func (b *builder) buildLatentPanel(t trial, maxPoints int) Panel {
	b.plottedTrials[t.ID] = true
	score := b.results.GetObjective().Score
	if _, hasScore := t.Test[score]; !hasScore {
		score = b.results.Dataset.SelectionScore()
	}
	return t.buildPanel(score, func(p *Panel) (err error) {
		if t.Latent > step.MaxPlottedLatent {
			err = b.plotProjection(p, t, maxPoints)
		} else {
			err = b.plotEmbeddings(p, t, maxPoints)
		}
		if err == nil {
			b.dataset.colourPoints(p.Points)
		}
		return err
	})
}

// plotEmbeddings sets the panel's points and axes to at most maxPoints embeddings of 1 to 3 dimensions.
func (b *builder) plotEmbeddings(p *Panel, t trial, maxPoints int) error {
	embeddings, err := b.readEmbeddings(t, maxPoints)
	if err != nil {
		return err
	}
	if embeddings.Cols > 1 {
		p.setScatter(embeddings, "z1", "z2", "z3")
		return nil
	}
	// One-dimensional embeddings would overlap, so they get a random vertical jitter, in one band for each class.
	jitter := random.Uniform(random.Stream(0, "lanes", 0), embeddings.Len(), -0.4, 0.4)
	if len(b.dataset.labels) > 0 {
		for i := range jitter {
			jitter[i] -= float32(b.dataset.labels[i])
		}
	}
	p.Points = &Points{X: embeddings.Data, Y: jitter}
	p.X = fitAxis("z1", linearOnly, p.Points.X)
	p.Y = fitAxis("", linearOnly, p.Points.Y)
	p.Y.Hidden = true
	return nil
}

// plotProjection plots at most maxPoints of the stored UMAP projection of a trial's test embeddings.
func (b *builder) plotProjection(p *Panel, t trial, maxPoints int) error {
	if b.dataset.err != nil {
		return b.dataset.err
	}
	if len(t.getManifest(catalog.ProjectKind).Outputs) == 0 {
		return errors.New("the embeddings are too few or too similar for a UMAP projection")
	}
	projection, err := b.readMatrix(t.getManifest(catalog.ProjectKind).Outputs[catalog.EmbeddingsBlob], "test")
	if err != nil {
		return err
	}
	if projection.Len() != b.dataset.Test.Rows.Len() {
		return errRowCountMismatch
	}
	reportRows, indices := b.dataset.findTestRows(maxPoints)
	p.setScatter(matrix.Gather(projection, indices), "UMAP 1 (distances are not preserved)", "UMAP 2")
	p.Points.RowIndices = reportRows
	return nil
}

// colourPoints colours the points of a generated surface by height, and other unlabelled points uniformly.
// Labelled points need nothing, because renderers colour them by class.
func (d *shuffledDataset) colourPoints(p *Points) {
	if len(d.heights) > 0 {
		for i := range p.X {
			p.Values = append(p.Values, d.heights[p.GetRowIndex(i)])
		}
	} else if len(d.labels) == 0 {
		p.Colour = defaultBlue
	}
}

// addLegend returns f with ColumnCount set, and with the legend or colour scale that matches colourPoints.
func (d *shuffledDataset) addLegend(f Figure) Figure {
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.ColoursRows = true
	if len(d.heights) > 0 {
		low, high := findFiniteRange(d.heights)
		f.Scale = newSequentialScale("x3", low, high)
	}
	f.addCategoryLegend(d.classes)
	if len(d.classes) > styleCount {
		f.Caption += " Select a few classes with --classes."
	}
	return f
}

// addCategoryLegend appends a legend entry for each of the first styleCount categories, with its index as Class.
func (f *Figure) addCategoryLegend(categories []Class) {
	for i, c := range categories[:min(len(categories), styleCount)] {
		f.Legend = append(f.Legend, LegendEntry{Label: c.Name, Class: i, Colour: c.Colour, Marker: c.Marker})
	}
	if len(categories) > styleCount {
		label := fmt.Sprintf("and %d more", len(categories)-styleCount)
		f.Legend = append(f.Legend, LegendEntry{Label: label, Class: NoClass, Colour: grey, Marker: Circle})
		f.Caption += fmt.Sprintf(" The legend has the first %d of %d entries, and later ones reuse their colours and markers.",
			styleCount, len(categories))
	}
}

func (d *shuffledDataset) newLegendEntry(class int) LegendEntry {
	c := d.classes[class]
	return LegendEntry{Label: c.Name, Class: class, Colour: c.Colour, Marker: c.Marker}
}
