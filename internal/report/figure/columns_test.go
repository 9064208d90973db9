package figure

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestBuild_ColoursLatentSpacesByColumns(t *testing.T) {
	s := runStudy(t, "dataset: {path: t.csv, label: kind, id: id}\nmethods: [{model: pca, latent: 2}, {model: raw}]", newTableFiles())
	report := s.buildReport(t, Options{ColumnNames: []string{"a, split"}})
	assert.Subset(t, report.listIDs(), []string{"latent-2d", "latent-umap"})
	for _, baseID := range []string{"latent-2d", "latent-umap"} {
		byFeature, bySplit := report.getFigure(t, baseID+"-by-a"), report.getFigure(t, baseID+"-by-split")
		points := byFeature.Panels[0].Points
		require.NotEmpty(t, points.X)
		for i := range points.X {
			row := points.GetRowIndex(i)
			assert.InDelta(t, getFirstColumn(report.Rows.SourceRows[row]), points.Values[i], 1e-9, "the value in the file")
			category := bySplit.Categories[int(bySplit.Panels[0].Points.Values[i])]
			assert.Equal(t, report.Rows.SplitNames[report.Rows.SplitIndices[row]], category.Name)
		}
		assert.Equal(t, "a", byFeature.Scale.Label)
		assert.InDelta(t, slices.Max(points.Values), byFeature.Scale.Max, 1e-9)
		assert.Empty(t, byFeature.Legend)
		assert.Empty(t, report.getFigure(t, baseID).Panels[0].Points.Values, "the figure of classes must not change")
	}

	_, err := Build(t.Context(), s.store, s.status, Options{ColumnNames: []string{"splat"}})
	assert.ErrorContains(t, err, `no column "splat"; it must be one of class, split, a, b, c, d. Did you mean "split"?`)
}

func TestFindNames_AcceptsSpacesAndCommas(t *testing.T) {
	known := []string{"Sandal", "Sneaker", "T cell, CD4", "Ankle boot", " padded", `5" disk`}
	for list, expected := range map[string][]int{
		"Sandal,Sneaker":             {0, 1},
		"Sandal, Sneaker":            {0, 1},
		" Ankle boot ,Sandal,Sandal": {3, 0},
		"T cell, CD4":                {2},
		`Sandal, "T cell, CD4"`:      {0, 2},
		" padded":                    {4},
		`Sandal,5" disk`:             {0, 5},
	} {
		assert.Equal(t, expected, Must(findNames("class", known, []string{list})), list)
	}
	for _, list := range []string{"", "Sandal,", "Sandal Sneaker"} {
		_, err := findNames("class", known, []string{list})
		assert.ErrorContains(t, err, "there is no class", list)
	}
}

func TestListColumnGroups_KeepsTheUsersNames(t *testing.T) {
	split := datasets.Split{Rows: matrix.New(1, 3), Labels: []int32{0}}
	data := &datasets.Dataset{Train: split, Validation: split, Test: split, Columns: []string{"class", "x", "x"}}
	var names []string
	for _, group := range shuffleDataset(data).listColumnGroups() {
		for _, column := range group.Columns {
			names = append(names, column.Name)
		}
	}
	assert.Equal(t, []string{"class (2)", "split", "class", "x", "x (2)"}, names)
}

// The images are larger than their thumbnails, and the ids add up to over 600 kB.
func TestDescribeRows_HasEveryImageAndID(t *testing.T) {
	const rowCount, side = 7000, 40
	getLevel := func(row int32) uint8 { return uint8(row / 30) }
	formatID := func(row int32) string { return fmt.Sprint(strings.Repeat("directory/", 10), row) }
	pixels := matrix.Pixels{Cols: side * side}
	var train datasets.Split
	for row := range int32(rowCount) {
		pixels.Data = append(pixels.Data, bytes.Repeat([]byte{getLevel(row)}, side*side)...)
		train.SourceIndices = append(train.SourceIndices, row)
		train.IDs = append(train.IDs, formatID(row))
	}
	train.Rows = pixels
	empty := datasets.Split{Rows: matrix.Pixels{Cols: side * side}}
	data := &datasets.Dataset{Train: train, Validation: empty, Test: empty, Image: matrix.ImageShape{Channels: 1, Height: side, Width: side}}
	rows := shuffleDataset(data).describeRows()

	sprites := rows.Sprites
	require.Equal(t, rowCount, sprites.Count)
	assert.LessOrEqual(t, rowCount*sprites.Width*sprites.Height, maxSpritePixels)
	sheet, _, err := image.Decode(bytes.NewReader(sprites.Image))
	require.NoError(t, err)
	for i, row := range rows.SourceRows {
		x, y := (i%sprites.ColumnCount)*sprites.Width+sprites.Width/2, (i/sprites.ColumnCount)*sprites.Height+sprites.Height/2
		require.InDelta(t, getLevel(row), sheet.At(x, y).(color.Gray).Y, 2, "the centre of thumbnail %d", i)
		require.Equal(t, formatID(row), rows.IDs[i])
	}
}
