package figure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/step"
)

// Tooltips have values for maxTooltipRows × maxTooltipColumns cells.
const (
	maxTooltipRows    = 5000
	maxTooltipColumns = 5
)

// testSplitIndex is the index of the test split in datasets.Dataset.Splits.
const testSplitIndex = 2

// shuffledDataset is a study's dataset in the order of Report.Rows.
type shuffledDataset struct {
	*datasets.Dataset
	// err says why the dataset could not be read. If it is set, the dataset is empty.
	err    error
	splits []datasets.NamedSplit
	// order, labels and heights have one entry for each shuffled row, unless they are empty.
	order   []rowPosition
	labels  Ints
	classes []Class
	// heights holds the third coordinate, x3, of the rows of a generated surface, which have no classes.
	heights Floats
	// moments has an entry for each column, once standardiseRows has been called.
	moments []moments
}

// rowPosition locates a row by the index of its split and its index in that split.
type rowPosition struct{ split, index int }

func (b *builder) readDataset() *shuffledDataset {
	dataKey := b.status.Plan.GetDataKey()
	if dataKey == "" {
		return &shuffledDataset{Dataset: new(datasets.Dataset), err: errors.New("the study has no dataset")}
	}
	job := b.status.Jobs[slices.IndexFunc(b.status.Plan.Jobs, func(j step.Job) bool { return j.Key == dataKey })]
	if len(job.Manifests) == 0 {
		return &shuffledDataset{Dataset: new(datasets.Dataset), err: errors.New("the dataset is not in the store")}
	}
	data, err := readBlob(b, job.Manifests.First().Outputs[catalog.DatasetBlob], datasets.Unmarshal)
	if err != nil {
		return &shuffledDataset{Dataset: new(datasets.Dataset), err: fmt.Errorf("the dataset: %w", err)}
	}
	if !data.IsCustom {
		data.Classes = catalog.Datasets()[b.results.Dataset.Name].Classes
	}
	return shuffleDataset(data)
}

func shuffleDataset(data *datasets.Dataset) *shuffledDataset {
	shuffled := &shuffledDataset{Dataset: data, splits: data.Splits()}
	for s, split := range shuffled.splits {
		for i := range split.Rows.Len() {
			shuffled.order = append(shuffled.order, rowPosition{s, i})
		}
	}
	random.Stream(0, "figures", 0).Shuffle(len(shuffled.order), reflect.Swapper(shuffled.order))
	for _, position := range shuffled.order {
		if split := shuffled.splits[position.split]; len(split.Labels) > 0 {
			shuffled.labels = append(shuffled.labels, split.Labels[position.index])
		} else if len(split.Chart.Data) > 0 {
			shuffled.heights = append(shuffled.heights, split.Chart.Row(position.index)[1])
		}
	}
	if len(shuffled.labels) == 0 {
		return shuffled
	}
	for i := range max(len(data.Classes), int(slices.Max(shuffled.labels))+1) {
		class := Class{Name: strconv.Itoa(i)}
		class.Colour, class.Marker = getSeriesStyle(i)
		if i < len(data.Classes) {
			class.Name = data.Classes[i]
		}
		shuffled.classes = append(shuffled.classes, class)
	}
	shuffled.addUnlabelledClass()
	return shuffled
}

// addUnlabelledClass gives the rows whose label is labels.None a grey last class, if there are such rows.
func (d *shuffledDataset) addUnlabelledClass() {
	if !slices.Contains(d.labels, labels.None) {
		return
	}
	for i, label := range d.labels {
		if label == labels.None {
			d.labels[i] = int32(len(d.classes))
		}
	}
	d.classes = append(d.classes, Class{Name: "(no label)", Colour: grey, Marker: Circle})
}

// gatherRows returns up to rowCount rows in shuffled order, from the matrices that getSplit returns for each split.
func (d *shuffledDataset) gatherRows(rowCount int, getSplit func(split int) matrix.Rows) matrix.Dense {
	out := matrix.New(min(rowCount, len(d.order)), getSplit(0).Width())
	for i := range out.Len() {
		getSplit(d.order[i].split).CopyRow(out.Row(i), d.order[i].index)
	}
	return out
}

// getFirstRows returns up to rowCount rows in shuffled order, scaled as the models' inputs are.
func (d *shuffledDataset) getFirstRows(rowCount int) matrix.Dense {
	return d.gatherRows(rowCount, func(split int) matrix.Rows { return d.splits[split].Rows })
}

// findTestRows returns up to rowCount test rows in shuffled order, as indices into Report.Rows and into the test split.
func (d *shuffledDataset) findTestRows(rowCount int) (reportRows Ints, indices []int) {
	for i, position := range d.order {
		if position.split == testSplitIndex && len(reportRows) < rowCount {
			reportRows = append(reportRows, int32(i))
			indices = append(indices, position.index)
		}
	}
	return reportRows, indices
}

// getColumnName returns the name of column j, or x1, x2 and so on if the dataset has no names.
func (d *shuffledDataset) getColumnName(j int) string {
	if j < len(d.Columns) {
		return d.Columns[j]
	}
	return fmt.Sprint("x", j+1)
}

// getScaledColumnName returns the name of column j, with ", scaled" if the dataset is scaled.
func (d *shuffledDataset) getScaledColumnName(j int) string {
	if len(d.Scaling.Scale) > 0 {
		return d.getColumnName(j) + ", scaled"
	}
	return d.getColumnName(j)
}

// findClasses returns the sorted, distinct indices of the named classes. It returns none if the dataset could not be read.
func (d *shuffledDataset) findClasses(names []string) ([]int, error) {
	if len(names) == 0 || d.err != nil {
		return nil, nil
	}
	if len(d.classes) == 0 {
		return nil, config.BadInput("the study's rows have no labels, so there is no class %q to choose", names[0])
	}
	var known []string
	for _, class := range d.classes {
		known = append(known, class.Name)
	}
	selectedClasses, err := findNames("class", known, names)
	slices.Sort(selectedClasses)
	return selectedClasses, err
}

// listIDs returns the id of each shuffled row, or nil if no split has ids.
func (d *shuffledDataset) listIDs() []string {
	if !slices.ContainsFunc(d.splits, func(split datasets.NamedSplit) bool { return len(split.IDs) > 0 }) {
		return nil
	}
	ids := make([]string, len(d.order))
	for row, position := range d.order {
		if splitIDs := d.splits[position.split].IDs; len(splitIDs) > 0 {
			ids[row] = splitIDs[position.index]
		}
	}
	return ids
}

func (d *shuffledDataset) describeRows() (rows Rows) {
	if d.err != nil {
		return rows
	}
	rows.ClassIndices = d.labels
	for _, split := range d.splits {
		rows.SplitNames = append(rows.SplitNames, split.Name)
	}
	for _, position := range d.order {
		split := d.splits[position.split]
		rows.SplitIndices = append(rows.SplitIndices, byte(position.split))
		rows.SourceRows = append(rows.SourceRows, split.SourceIndices[position.index])
	}
	rows.IDs = d.listIDs()
	if d.Image.Size() > 0 {
		rows.Sprites = d.buildSprites()
		return rows
	}
	sample := d.sampleRows(maxTooltipRows)
	for j := range min(sample.Cols, maxTooltipColumns) {
		rows.ColumnNames = append(rows.ColumnNames, d.getColumnName(j))
	}
	for row := range slices.Chunk(d.Scaling.Undo(nil, sample), sample.Cols) {
		cells := make([]string, len(rows.ColumnNames))
		for j := range cells {
			cells[j] = d.formatCell(j, row[j])
		}
		rows.Cells = append(rows.Cells, cells)
	}
	return rows
}

// formatCell formats an unscaled value of column j, without the digits that float32 scaling has made inaccurate.
func (d *shuffledDataset) formatCell(j int, value float64) string {
	if j >= len(d.Scaling.Scale) {
		return strconv.FormatFloat(value, 'g', 6, 32)
	}
	return strconv.FormatFloat(roundToMultiple(value, d.getResolution(j)), 'g', 12, 64)
}

// getResolution returns the power of ten below which float32 scaling has made column j inaccurate, or 0 if it is not scaled.
func (d *shuffledDataset) getResolution(j int) float64 {
	if j >= len(d.Scaling.Scale) {
		return 0
	}
	return math.Pow10(int(math.Floor(math.Log10(d.Scaling.Scale[j]))) - 4)
}

// roundToMultiple rounds value to a multiple of resolution, unless resolution is 0.
func roundToMultiple(value, resolution float64) float64 {
	if resolution == 0 {
		return value
	}
	return cmp.Or(math.Round(value/resolution)*resolution, 0) // Or turns -0 into 0.
}
