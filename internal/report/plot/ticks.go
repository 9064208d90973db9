package plot

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// maxAxisCharacters is the number of label characters that fit along a panel's side, with space between the labels.
const maxAxisCharacters = 28

// chooseTicks returns the axis's explicit ticks if it has any, and otherwise a few at round numbers.
func chooseTicks(a figure.Axis) (ticks []plot.Tick) {
	if len(a.Ticks) == 0 {
		if logTicks := chooseLogTicks(a); len(logTicks) >= 2 {
			return logTicks
		}
		return chooseLinearTicks(a.Min, a.Max)
	}
	for _, t := range a.Ticks {
		ticks = append(ticks, plot.Tick{Value: t.Position, Label: replaceUnprintable(t.Label)})
	}
	return ticks
}

// newTick labels value with enough digits to distinguish it from ticks that are spacing away.
func newTick(value, spacing float64) plot.Tick {
	digits := 2 + max(0, int(math.Log10(max(math.Abs(value), spacing)/spacing)))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', digits, 64), 64)
	return plot.Tick{Value: value, Label: strconv.FormatFloat(rounded+0, 'g', -1, 64)} // Adding 0 turns -0 into 0.
}

// chooseLinearTicks returns at most five multiples of 1, 2 or 5 times a power of ten, or fewer if their labels are long.
func chooseLinearTicks(low, high float64) (ticks []plot.Tick) {
	power := math.Pow(10, math.Floor(math.Log10((high-low)/5)))
	for _, spacing := range []float64{power, 2 * power, 5 * power, 10 * power} {
		var candidates []plot.Tick
		labelLength := 0
		for i := math.Ceil(low / spacing); i*spacing <= high && len(candidates) <= 5; i++ {
			candidates = append(candidates, newTick(i*spacing, spacing))
			labelLength = max(labelLength, len(candidates[len(candidates)-1].Label))
		}
		if len(candidates) < 2 {
			break
		}
		ticks = candidates
		if len(ticks) <= 5 && float64(labelLength)*(high-low)/spacing <= maxAxisCharacters {
			break
		}
	}
	return ticks
}

// chooseLogTicks returns at most five powers of ten, and their multiples by 2 and 5 if the axis spans less than 1.7
// decades. It returns nil for a linear axis.
func chooseLogTicks(a figure.Axis) (ticks []plot.Tick) {
	if !a.IsLog {
		return nil
	}
	low, high := math.Log10(a.Min), math.Log10(a.Max)
	factors := []float64{1}
	if high-low < 1.7 {
		factors = []float64{1, 2, 5}
	}
	decadesPerTick := math.Ceil((high - low) / 5)
	for power := math.Floor(low); power <= high; power++ {
		for _, factor := range factors {
			if v := factor * math.Pow(10, power); v >= a.Min && v <= a.Max && math.Mod(power, decadesPerTick) == 0 {
				ticks = append(ticks, newTick(v, v))
			}
		}
	}
	return ticks
}

// minLabelGap is the minimum distance between the labels of two ticks, in points.
const minLabelGap = 2

// areOverlapping reports whether two labels' boxes overlap, or are less than minLabelGap apart on one line.
func areOverlapping(a, b vg.Rectangle) bool {
	return max(a.Min.X-b.Max.X, b.Min.X-a.Max.X) < minLabelGap && max(a.Min.Y-b.Max.Y, b.Min.Y-a.Max.Y) < 0
}

// thinTicks returns every nth of ticks, for the smallest n at which no two adjacent labels overlap when they are drawn in
// style at the positions that locate returns.
func thinTicks(ticks []plot.Tick, style text.Style, locate func(plot.Tick) vg.Point) []plot.Tick {
	boxes := make([]vg.Rectangle, len(ticks))
	for i, tick := range ticks {
		boxes[i] = style.Rectangle(tick.Label).Add(locate(tick))
	}
	overlapsAtStride := func(stride int) bool {
		for i := stride; i < len(boxes); i += stride {
			if areOverlapping(boxes[i-stride], boxes[i]) {
				return true
			}
		}
		return false
	}
	stride := 1
	for overlapsAtStride(stride) {
		stride++
	}
	var kept []plot.Tick
	for i := 0; i < len(ticks); i += stride {
		kept = append(kept, ticks[i])
	}
	return kept
}
