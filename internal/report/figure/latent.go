package figure

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/step"
)

const (
	// latentValueBudget bounds the coordinates and values in all figures of latent spaces, and so the report's size.
	latentValueBudget = 1_150_000
	// minLatentPoints and maxLatentPoints bound the sample size of one panel, and take precedence over the budget.
	minLatentPoints, maxLatentPoints = 5000, 100_000
	// sampleSize is the size of the sample from which ranges and statistics of all rows are estimated.
	sampleSize = 2000
	// maxSubsetPoints bounds the points of each trial in a figure of selected classes.
	maxSubsetPoints = 10_000
	// Up to maxContourClasses classes get one contour each, and up to maxTwoContourClasses two. More would hide the points.
	maxContourClasses, maxTwoContourClasses = 20, 5
)

const projectionWarning = "UMAP does not preserve distances: " +
	"the sizes of clusters, and the gaps between them, say little about the latent space."

// buildLatentFigures returns a figure of the groups' representatives for each latent size up to 3, and one for all
// larger sizes. If selectedClasses is not empty, each is followed by a version with only those classes, and then by a
// version for each of selectedColumns.
func (b *builder) buildLatentFigures(selectedClasses []int, selectedColumns []selectedColumn) (figures []Figure) {
	budget := latentValueBudget
	for _, latent := range []int{2, 3, step.MaxPlottedLatent + 1, 1} { // Earlier entries get more of the budget.
		f := Figure{ID: fmt.Sprintf("latent-%dd", latent), Section: LatentSection, Title: fmt.Sprintf("Latent spaces, m = %d", latent)}
		representatives := b.filterRepresentatives(func(t trial) bool {
			return t.mayHaveEmbeddings() && min(t.Latent, step.MaxPlottedLatent+1) == latent
		})
		if len(representatives) == 0 {
			continue
		}
		valuesPerPoint := max(min(latent, step.MaxPlottedLatent), 2)
		if len(b.dataset.heights) > 0 {
			valuesPerPoint++
		}
		maxPoints := min(maxLatentPoints, max(minLatentPoints, budget/(len(representatives)*valuesPerPoint)))
		for _, t := range representatives {
			p := b.buildLatentPanel(t, maxPoints)
			f.Panels = append(f.Panels, p)
			if p.Points != nil {
				budget -= len(p.Points.X) + len(p.Points.Y) + len(p.Points.Z) + len(p.Points.RowIndices) + len(p.Points.Values)
			}
		}
		f.Caption = b.describeRepresentatives() + " " + b.describePoints(latent, maxPoints)
		if latent > step.MaxPlottedLatent {
			f.ID = "latent-umap"
			f.Title = "Latent spaces above three dimensions, projected by UMAP"
		}
		allClasses := b.dataset.addLegend(f)
		if latent > step.MaxPlottedLatent {
			allClasses = b.dataset.addContours(allClasses, len(b.dataset.classes))
		}
		figures = append(figures, allClasses)
		if len(selectedClasses) > 0 {
			figures = append(figures, b.dataset.filterByClass(f, selectedClasses))
		}
		for _, column := range selectedColumns {
			figures = append(figures, colourByColumn(f, column))
		}
	}
	return figures
}

func (b *builder) describeRepresentatives() string {
	if b.results.SelectedOn == "" {
		return "The study selects nothing, so each method shows its first finished trial."
	}
	text := fmt.Sprintf("Each method shows its best trial by %s %s, at its first seed; "+
		"one without that score shows its first finished trial.", b.results.SelectedOn, b.results.GetObjective().Score)
	if len(b.results.Objective.Constraints) > 0 {
		text += " If no trial satisfies the constraints, it shows the nearest."
	}
	return text
}

// describePoints returns the caption of a panel with at most maxPoints embeddings of latent dimensions.
func (b *builder) describePoints(latent, maxPoints int) string {
	switch {
	case b.dataset.err != nil:
		return ""
	case latent > step.MaxPlottedLatent:
		return fmt.Sprintf("Points are %s test rows. %s", describeSample(maxPoints, b.dataset.Test.Rows.Len()), projectionWarning)
	}
	sample := describeSample(maxPoints, len(b.dataset.order))
	if latent == 1 {
		return fmt.Sprintf("Points are %s rows of all splits. Their vertical positions only keep them from overlapping.", sample)
	}
	return fmt.Sprintf("Points are %s rows of all splits. The axes of a panel have one scale.", sample)
}

func describeSample(sampleSize, total int) string {
	if sampleSize >= total {
		return "all " + humanize.Comma(int64(total))
	}
	return fmt.Sprintf("a seeded sample of %s of the %s", humanize.Comma(int64(sampleSize)), humanize.Comma(int64(total)))
}

// filterByClass returns a copy of f with only the points of selectedClasses, and with their contours.
func (d *shuffledDataset) filterByClass(f Figure, selectedClasses []int) Figure {
	f.ID += "-classes"
	f.Title += ": chosen classes"
	f.ColoursRows = true
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.Panels = slices.Clone(f.Panels)
	f.Caption += fmt.Sprintf(" Of these, at most %s of the chosen classes are kept, at the same positions.", humanize.Comma(maxSubsetPoints))
	for _, class := range selectedClasses {
		f.Legend = append(f.Legend, d.newLegendEntry(class))
	}
	for i := range f.Panels {
		p := &f.Panels[i]
		if p.Points == nil {
			continue
		}
		all := p.Points
		kept := new(Points)
		for j := 0; j < len(all.X) && len(kept.X) < maxSubsetPoints; j++ {
			if slices.Contains(selectedClasses, int(d.labels[all.GetRowIndex(j)])) {
				kept.X, kept.Y = append(kept.X, all.X[j]), append(kept.Y, all.Y[j])
				kept.RowIndices = append(kept.RowIndices, int32(all.GetRowIndex(j)))
				if p.Z != nil {
					kept.Z = append(kept.Z, all.Z[j])
				}
			}
		}
		p.Points = kept
		if len(kept.X) == 0 {
			*p = p.toPlaceholder(errors.New("no sampled point belongs to the chosen classes"))
		}
	}
	return d.addContours(f, len(selectedClasses))
}

// addContours adds each class's Gaussian contours to the two-dimensional panels of f, which shows classCount classes.
func (d *shuffledDataset) addContours(f Figure, classCount int) Figure {
	if classCount > maxContourClasses {
		f.Caption += fmt.Sprintf(" Up to %d classes, chosen with --classes, get a Gaussian's contours.", maxContourClasses)
		return f
	}
	f.Panels = slices.Clone(f.Panels)
	deviations := []float64{1}
	distance := "one standard deviation"
	if classCount <= maxTwoContourClasses {
		deviations = []float64{1, 2}
		distance = "one and two standard deviations"
	}
	hasContours := false
	for i, p := range f.Panels {
		if classCount > 0 && p.EqualScales && p.Z == nil {
			hasContours = true
			f.Panels[i].Lines = d.buildContours(p.Points, deviations)
			f.Panels[i].fitEqualAxes()
		}
	}
	if hasContours {
		f.Caption += " Ellipses lie " + distance + " from the mean of a Gaussian fitted to each class in the plane."
	}
	return f
}

// buildContours returns a line for each class with at least 3 points, with an ellipse at each number of standard deviations.
func (d *shuffledDataset) buildContours(p *Points, deviations []float64) (lines []Line) {
	coordinatesByClass := make([][]float64, len(d.classes))
	for i := range p.X {
		class := d.labels[p.GetRowIndex(i)]
		coordinatesByClass[class] = append(coordinatesByClass[class], float64(p.X[i]), float64(p.Y[i]))
	}
	for class, values := range coordinatesByClass {
		if pointCount := len(values) / 2; pointCount >= 3 {
			line := Line{Label: d.classes[class].Name, Class: class, Colour: d.classes[class].Colour}
			fitted := fitGaussianEllipse(mat.NewDense(pointCount, 2, values))
			for _, factor := range deviations {
				line.appendEllipse(fitted, factor)
			}
			lines = append(lines, line)
		}
	}
	return lines
}
