package formats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/ml/matrix"
)

// formatTable returns the header line, if it is not empty, and rowCount lines from formatRow.
func formatTable(header string, rowCount int, formatRow func(i int) string) string {
	var text strings.Builder
	if header != "" {
		fmt.Fprintln(&text, header)
	}
	for i := range rowCount {
		fmt.Fprintln(&text, formatRow(i))
	}
	return text.String()
}

// Distinct integers are row numbers if they ascend in small steps in the first column, if the column has the name of
// an id, or if their range is so narrow that measurements would have repeated.
func TestOpen_DetectsRowNumbers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	drawDistinct := func(count, limit int) []int { return rng.Perm(limit)[:count] }
	drawAscending := func(count, limit int) []int { return slices.Sorted(slices.Values(drawDistinct(count, limit))) }
	for _, c := range []struct {
		name           string
		numbers        []int
		isFirstColumn  bool
		expectedReason []string // substrings of the error; nil if the column is a measurement
	}{
		{name: "n", numbers: drawAscending(60, 5000), isFirstColumn: true,
			expectedReason: []string{"only ascend"}},
		{name: "population", numbers: drawAscending(60, 100_000), isFirstColumn: true},
		{name: "n", numbers: drawAscending(120, 121), expectedReason: []string{"none of 120", "repeats"}},
		{name: "n", numbers: drawDistinct(120, 400), expectedReason: []string{"shuffled row numbers"}},
		{name: "n", numbers: drawDistinct(8000, 1_000_000), expectedReason: []string{"shuffled row numbers"}},
		{name: "X", numbers: drawDistinct(60, 100_000), isFirstColumn: true, expectedReason: []string{"the name of one"}},
		{name: "row_number", numbers: drawDistinct(60, 100_000), expectedReason: []string{"the name of one"}},
		{name: "price", numbers: drawDistinct(60, 100_000), isFirstColumn: true},
		{name: "price", numbers: drawAscending(60, 100_000)},
		{name: "count", numbers: slices.Concat(drawDistinct(60, 60), drawDistinct(60, 60)), isFirstColumn: true},
	} {
		layout := "%[2]v,%[1]v"
		if c.isFirstColumn {
			layout = "%[1]v,%[2]v"
		}
		text := formatTable(fmt.Sprintf(layout, c.name, "a"), len(c.numbers), func(i int) string {
			return fmt.Sprintf(layout, c.numbers[i], rng.Float64())
		})
		path := writeTempFile(t, "data.csv", text)
		_, err := readAll(path, Options{})
		if c.expectedReason != nil {
			requireErrorContainsAll(t, err, c.expectedReason...)
			assert.ErrorContains(t, err, "`id: "+c.name+"`")
		} else {
			assert.NoError(t, err, c.name)
		}
		info, err := Inspect(path, Options{})
		isID := slices.ContainsFunc(info.Columns, func(c ColumnInfo) bool { return c.LooksLikeID })
		assert.NoError(t, err, c.name)
		assert.Equal(t, c.expectedReason != nil, isID, "LooksLikeID of %s", c.name)
	}
}

func TestOpen_SkipsGeneratedIndexColumns(t *testing.T) {
	for _, header := range []string{",Unnamed: 0,a,b", ",,a,b", "Unnamed: 0.1,Unnamed: 0,a,b", "...1,row.names,a,b"} {
		actual := mustRead(t, writeTempFile(t, "data.csv", header+"\n0,48,1.5,2\n1,7,3,4\n"), Options{})
		assert.Equal(t, []string{"a", "b"}, actual.Columns, header)
	}
	actual := mustRead(t, writeTempFile(t, "data.csv", ",Unnamed: 0,a\n0,48,1.5\n1,7,3\n"), Options{ID: "Unnamed: 0"})
	assert.Equal(t, []string{"48", "7"}, actual.IDs)
}

// Each first line is unlike the rows below it: far outside their range, evenly spaced, or integers above fractions.
func TestOpen_RejectsAmbiguousNumericHeader(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	formatCounts := func(int) string { return fmt.Sprintf("%d,%d,%d", rng.IntN(7), rng.IntN(7), rng.IntN(7)) }
	for header, formatRow := range map[string]func(int) string{
		"100231,54012,88770": formatCounts,
		"2001,2002,2003":     func(i int) string { return fmt.Sprintf("%d,%d,%d", 1000+i%7*300, 1500+i%7*300, 1700+i%7*300) },
		"400.5,403.1,410.2": func(int) string {
			return fmt.Sprintf("%.3f,%.3f,%.3f", rng.Float64(), 1+rng.Float64(), 2+rng.Float64())
		},
		"17,5,60": func(int) string {
			return fmt.Sprintf("%.2f,%.2f,%.2f", 99*rng.Float64(), 99*rng.Float64(), 99*rng.Float64())
		},
	} {
		path := writeTempFile(t, "data.csv", formatTable(header, 40, formatRow))
		_, err := readAll(path, Options{})
		requireErrorContainsAll(t, err, "line 1", "`header: 1`", "`header: -1`")
		assert.Equal(t, 40, mustRead(t, path, Options{Header: 1}).Len(), header)
		assert.Equal(t, 41, mustRead(t, path, Options{Header: -1}).Len(), header)
	}
	withoutHeader := writeTempFile(t, "data.csv", "3,1,6\n"+formatTable("", 40, formatCounts))
	assert.Equal(t, 41, mustRead(t, withoutHeader, Options{}).Len())
}

func TestOpen_DetectsSummaryRows(t *testing.T) {
	const rowCount, header = 50, "name,a,b,c\n"
	rng := rand.New(rand.NewPCG(3, 3))
	var sumA, sumB, sumC float64
	data := formatTable("", rowCount, func(i int) string {
		a := rng.NormFloat64()
		b := 50 + 9*rng.NormFloat64()
		c := float64(rng.IntN(30))
		sumA += a
		sumB += b
		sumC += c
		return fmt.Sprintf("s%d,%.3f,%.2f,%v", i, a, b, c)
	})
	sums := fmt.Sprintf("%.3f,%.2f,%v\n", sumA, sumB, sumC)
	means := fmt.Sprintf("%.3f,%.3f,%.3f\n", sumA/rowCount, sumB/rowCount, sumC/rowCount)
	clean := mustRead(t, writeTempFile(t, "data.csv", header+data), Options{ID: "name"})
	// "Total" is detected by its name, and the other footers by their values. Each starts on line 52.
	for _, footer := range []string{
		"Summe," + sums, "Ø," + means, "," + sums, "n,50,50,50\nmoyenne," + means + "sd,1.1,9.2,8.7\n",
		fmt.Sprintf("all,,%.2f,%v\n", sumB, sumC), "Total,1,2,3\n",
	} {
		path := writeTempFile(t, "data.csv", header+data+footer)
		_, err := readAll(path, Options{ID: "name"})
		requireErrorContainsAll(t, err, "looks like a summary", "`summary: drop`", "from line 52 on", "`summary: keep`")
		assertValues(t, clean.Values, mustRead(t, path, Options{ID: "name", Summary: "drop"}).Values)
		kept := mustRead(t, path, Options{Ignore: []string{"name"}, AllowMissing: true, Summary: "keep"})
		assert.Equal(t, rowCount+strings.Count(footer, "\n"), kept.Len(), footer)
	}
	// Dropping last rows cannot remove a summary in the first row, or subtotals.
	subtotals := data + "part," + sums + data + "part," + sums + fmt.Sprintf("all,%.3f,%.2f,%v\n", 2*sumA, 2*sumB, 2*sumC)
	for _, text := range []string{"all," + sums + data, subtotals} {
		_, err := readAll(writeTempFile(t, "data.csv", header+text), Options{ID: "name", Summary: "drop"})
		requireErrorContainsAll(t, err, "looks like a summary", "delete all summary rows")
	}
	withoutSummary := mustRead(t, writeTempFile(t, "data.csv", header+data), Options{ID: "name", Summary: "drop"})
	assertValues(t, clean.Values, withoutSummary.Values)
	// A name such as "average" that repeats is a class.
	mustRead(t, writeTempFile(t, "data.csv", "grade,a\naverage,1.5\ngood,4\naverage,2\n"), Options{Label: "grade"})
}

func TestSummaryDetector_AcceptsRandomData(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for name, draw := range map[string]func() float64{
		"normal":  func() float64 { return math.Round(1000*rng.NormFloat64()) / 1000 },
		"counts":  func() float64 { return float64(rng.IntN(6)) },
		"sparse":  func() float64 { return float64(rng.IntN(256) * (rng.IntN(20) / 19)) }, // 0 in 19 of 20 draws
		"skewed":  func() float64 { return math.Round(math.Exp(3 * rng.NormFloat64())) },
		"spiking": func() float64 { return 255 - float64(100*(rng.IntN(300)/299)) }, // 155 in 1 of 300 draws
	} {
		for range 200 {
			width := 1 + rng.IntN(1+rng.IntN(30))
			rowCount := 6 + rng.IntN(150)
			values := make([]float64, width*rowCount)
			for i := range values {
				values[i] = draw()
			}
			detector := newSummaryDetector(width)
			detector.addRows(values, fillRowNumbers(nil, 0, rowCount))
			assert.Nil(t, detector.findSummary(), "%s, %d×%d", name, rowCount, width)
		}
	}
}

func TestSummaryDetector_AcceptsLastRowsThatResembleSummaries(t *testing.T) {
	const rowCount, width = 200, 40
	rng := rand.New(rand.NewPCG(5, 5))
	for name, computeValue := range map[string]func(i, j int) float64{
		"closed curve":        func(i, j int) float64 { return math.Sin(2 * math.Pi * float64(i*(1+j%3)) / (rowCount - 1)) },
		"offset closed curve": func(i, j int) float64 { return 5 + 3*math.Sin(2*math.Pi*float64(i*(1+j%3))/(rowCount-1)) },
		"trend scaled to 1":   func(i, j int) float64 { return math.Pow(float64(i)/(rowCount-1), 1+float64(j)/1000) },
		"sparse counts with a dense last row": func(i, _ int) float64 {
			if i == rowCount-1 {
				return float64(rng.IntN(8))
			}
			return float64(rng.IntN(50) / 49) // 1 in 1 of 50 draws, else 0
		},
	} {
		values := make([]float64, 0, width*rowCount)
		for k := range cap(values) {
			values = append(values, computeValue(k/width, 1+k%width))
		}
		detector := newSummaryDetector(width)
		detector.addRows(values, fillRowNumbers(nil, 0, rowCount))
		assert.Nil(t, detector.findSummary(), name)
	}
}

func TestOpen_MergesAlignmentTabs(t *testing.T) {
	for _, text := range []string{"a\tb\tc\n1\t2\t3\n4\t5\t\t6\n7\t8\t9\n", "a\t\t\tb\tc\n1\t\t2\t3\n4\t\t5\t6\n7\t8\t9\n"} {
		assertValues(t, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, mustRead(t, writeTempFile(t, "data.txt", text), Options{}).Values)
	}
	_, err := readAll(writeTempFile(t, "data.txt", "a\tb\tc\n1\t2\t3\n4\t\t\t6\n7\t8\t9\n"), Options{AllowMissing: true})
	requireErrorContainsAll(t, err, "line 3", "4 cells")
}

func TestOpen_AdvisesOnlyAvailableOptions(t *testing.T) {
	options := Options{SettingFormatter: func(key, value string) string { return map[string]string{"id": "--id " + value}[key] }}
	_, err := readAll(writeTempFile(t, "data.csv", "a,b\n1,u\n2,v\n"), options)
	assert.Regexp(t, "holds text; set `--id b`$", err)
	options.Image = matrix.ImageShape{Height: 2}
	path := writeTempFile(t, "a.png", encodeGreyPNG(t, 4, 4, 0))
	assertWarnings(t, mustRead(t, path, options), `resized to 2×2 ("a.png")`)
}
