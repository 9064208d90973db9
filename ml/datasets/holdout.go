package datasets

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// HoldOut keeps a seeded sample of at most limit training rows (0 keeps all), and moves fraction of them to the
// validation split. Both draws are stratified by class.
func (d *Dataset) HoldOut(limit int, fraction float64, seed int) error {
	rows := random.Stream(seed, "hold out", 0).Perm(d.Train.Rows.Len())
	validation, train, err := splitConstraints{labels: d.Train.Labels}.holdOut(rows, limit, fraction)
	if err != nil {
		return err
	}
	d.OmittedCount = len(rows) - len(train) - len(validation)
	d.Validation = d.Train.selectSubset(validation)
	d.Train = d.Train.selectSubset(train)
	return nil
}

// splitConstraints holds each row's class, for stratification, and its group's rank from assignGroupRanks,
// for keeping a group in one split. Either slice may be empty.
type splitConstraints struct{ labels, groups []int32 }

// holdOut samples at most limit of the shuffled rows (0 keeps all), and splits off fraction of those for validation.
func (s splitConstraints) holdOut(shuffled []int, limit int, fraction float64) (validation, train []int, err error) {
	if limit > 0 && limit < len(shuffled) {
		shuffled, _ = splitConstraints{labels: s.labels}.takeStratified(shuffled, limit)
	}
	return s.splitOffFraction(shuffled, "validation", fraction)
}

// splitOffFraction returns fraction of the shuffled rows for the split called name, and the rest. It returns an error
// if either part is empty, unless fraction is 0.
func (s splitConstraints) splitOffFraction(shuffled []int, name string, fraction float64) (heldOut, rest []int, err error) {
	clampedFraction := min(max(fraction, 0), 1)
	heldOut, rest = s.takeStratified(shuffled, int(math.Round(clampedFraction*float64(len(shuffled)))))
	if len(rest) > 0 && (len(heldOut) > 0 || fraction == 0) {
		return heldOut, rest, nil
	}
	err = fmt.Errorf("a %s fraction of %g leaves %d of %d rows for %[1]s and %[5]d for training, and each needs at least one",
		name, fraction, len(heldOut), len(shuffled), len(rest))
	if len(s.groups) > 0 {
		err = fmt.Errorf("%w; the rows of a group stay together, so there must be a group for each split", err)
	}
	return nil, nil, err
}

// splitUnit is a range [start, end) of rows that must stay in one split: a group, or one row. class is the label of
// the first row.
type splitUnit struct {
	start, end, class int32
	// quantile is the fraction of the class's rows that precede the unit's midpoint.
	quantile float64
}

func (u splitUnit) countRows() int32 { return u.end - u.start }

// takeStratified returns count of the shuffled rows, or as near to count as whole groups allow, and the rest. It takes
// units in order of quantile, so each class contributes in proportion to its size. The result does not depend on the
// names of classes or groups.
func (s splitConstraints) takeStratified(shuffled []int, count int) (taken, rest []int) {
	rows, units := s.groupIntoUnits(shuffled)
	classSizes := map[int32]int32{}
	classOffsets := map[int32]int32{}
	for _, unit := range units {
		classSizes[unit.class] += unit.countRows()
	}
	for i, unit := range units {
		midpoint := float64(classOffsets[unit.class]) + float64(unit.countRows())/2
		units[i].quantile = midpoint / float64(classSizes[unit.class])
		classOffsets[unit.class] += unit.countRows()
	}
	slices.SortFunc(units, func(a, b splitUnit) int {
		return cmp.Or(cmp.Compare(a.quantile, b.quantile), cmp.Compare(a.start, b.start))
	})
	// If every group has over twice count rows, the smallest is taken.
	smallest := slices.MinFunc(units, func(a, b splitUnit) int { return cmp.Compare(a.countRows(), b.countRows()) })
	taken = make([]int, 0, count)
	rest = make([]int, 0, len(rows)-count)
	for _, unit := range units {
		members := rows[unit.start:unit.end]
		isCloserToCount := 2*len(taken)+len(members) <= 2*count
		isFallback := unit == smallest && count > 0 && len(members) > 2*count
		leavesSomeRows := len(taken)+len(members) < len(rows)
		if (isCloserToCount || isFallback) && (leavesSomeRows || count == len(rows)) {
			taken = append(taken, members...)
		} else {
			rest = append(rest, members...)
		}
	}
	return taken, rest
}

// groupIntoUnits returns the shuffled rows stably sorted by group rank, and the units as ranges of that slice.
func (s splitConstraints) groupIntoUnits(shuffled []int) (rows []int, units []splitUnit) {
	rows = shuffled
	units = make([]splitUnit, 0, len(shuffled))
	if len(s.groups) > 0 {
		rows = slices.Clone(shuffled)
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.groups[a], s.groups[b]) })
	}
	for i, row := range rows {
		if len(s.groups) == 0 || i == 0 || s.groups[row] != s.groups[rows[i-1]] {
			units = append(units, splitUnit{start: int32(i)})
			if len(s.labels) > 0 {
				units[len(units)-1].class = s.labels[row]
			}
		}
		units[len(units)-1].end = int32(i + 1)
	}
	return rows, units
}

// assignGroupRanks returns the rank of each row's group in a seeded permutation. The ranks depend on the order in which
// groups first occur, and not on their names.
func assignGroupRanks(groups []string, seed int) []int32 {
	indexByGroup := map[string]int32{}
	ranks := make([]int32, len(groups))
	for i, group := range groups {
		if _, ok := indexByGroup[group]; !ok {
			indexByGroup[group] = int32(len(indexByGroup))
		}
		ranks[i] = indexByGroup[group]
	}
	order := random.Stream(seed, "groups", 0).Perm(len(indexByGroup))
	for i, groupIndex := range ranks {
		ranks[i] = int32(order[groupIndex])
	}
	return ranks
}

// sortRowIndices returns a sorted copy of rows, which must be distinct. A bitset is several times faster than a
// comparison sort.
func sortRowIndices(rows []int) []int {
	if len(rows) == 0 {
		return nil
	}
	bitset := make([]uint64, slices.Max(rows)/64+1)
	for _, row := range rows {
		bitset[row/64] |= 1 << (row % 64)
	}
	ordered := make([]int, 0, len(rows))
	for i, word := range bitset {
		for ; word != 0; word &= word - 1 {
			ordered = append(ordered, 64*i+bits.TrailingZeros64(word))
		}
	}
	return ordered
}

// selectSubset returns a copy of the split with only the given rows, in ascending order.
func (s Split) selectSubset(rows []int) Split {
	rows = sortRowIndices(rows)
	out := Split{
		Labels:        matrix.GatherSlice(s.Labels, 1, rows),
		SourceIndices: matrix.GatherSlice(s.SourceIndices, 1, rows),
		IDs:           matrix.GatherSlice(s.IDs, 1, rows),
		Groups:        matrix.GatherSlice(s.Groups, 1, rows),
		extraSums:     matrix.GatherSlice(s.extraSums, 1, rows),
		Chart:         matrix.Dense{Cols: 2, Data: matrix.GatherSlice(s.Chart.Data, 2, rows)},
	}
	if pixels, ok := s.Rows.(matrix.Pixels); ok {
		out.Rows = matrix.Pixels{Cols: pixels.Cols, Data: matrix.GatherSlice(pixels.Data, pixels.Cols, rows)}
	} else {
		out.Rows = matrix.Gather(s.Rows, rows)
	}
	return out
}
