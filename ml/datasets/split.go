package datasets

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/isosweep/isosweep/ml/random"
)

// splitRows fills the three splits from the files. Unlabelled rows are stratified as one more class, of any size.
func (d *Dataset) splitRows(files inputFiles, options Options) error {
	main := files.main
	rows, err := main.selectUsableRows(options)
	if err != nil {
		return err
	}
	validationFraction := options.Validation
	drawnSplitCount := 1 // the splits that are drawn from the main file
	if files.validation != nil {
		validationFraction = 0
	}
	if validationFraction > 0 {
		drawnSplitCount++
	}
	if files.test == nil {
		drawnSplitCount++
	}
	constraints := splitConstraints{groups: assignGroupRanks(main.Groups, options.Seed)}
	if len(main.Labels) > 0 && !options.Unstratified {
		constraints.labels = main.Labels
		if err := main.checkClassSizes(rows, constraints.groups, drawnSplitCount, options.Read); err != nil {
			return err
		}
	}
	shuffle := func(purpose string) {
		rows = sortRowIndices(rows)
		random.Stream(options.Seed, purpose, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	var test, validation []int
	if files.test == nil {
		shuffle("test rows")
		test, rows, err = constraints.splitOffFraction(rows, "test", cmp.Or(options.TestFraction, 0.2))
	}
	if err == nil {
		shuffle("hold out")
		validation, rows, err = constraints.holdOut(rows, options.Limit, validationFraction)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", main.path, err)
	}
	if files.validation != nil {
		validation, err = files.validation.selectUsableRows(options)
	}
	if err == nil && files.test != nil {
		test, err = files.test.selectUsableRows(options)
	}
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // selectSubset copies the rows, so freeing garbage first lowers the peak memory.
	d.Train = main.selectSubset(rows)
	d.Validation = cmp.Or(files.validation, main).selectSubset(validation)
	d.Test = cmp.Or(files.test, main).selectSubset(test)
	d.OmittedCount = -len(rows) - len(validation) - len(test)
	for _, file := range files.listPresent() {
		d.OmittedCount += len(file.lineNumbers)
	}
	return nil
}
