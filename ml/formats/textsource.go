package formats

import (
	"fmt"
	"io"
	"runtime"
	"sync"
)

// textSource reads a text table as a pipeline. One goroutine splits the file into batches of cells, a goroutine for
// each batch parses it, and next returns the batches in file order.
type textSource struct {
	table     *textTable
	layout    columnLayout
	rowSchema Schema
	warnings  *warningList
	// getDecimalMark detects the mark on its first call, so that a file of integers needs no extra pass.
	getDecimalMark func() (decimalMark, error)

	startOnce                 sync.Once
	freeBatches, readyBatches chan *textBatch // reusable batches, and dispatched batches in file order
	stop                      chan struct{}   // closed by Close
	workers                   sync.WaitGroup
	currentBatch              *textBatch // the batch that next returned last
}

// batchBytes is small enough for a batch to stay in the CPU cache between splitting and parsing.
const batchBytes = blockBytes / 8

// textBatch holds consecutive rows. block, warnings and err are valid after parsed.Wait returns.
type textBatch struct {
	cells    []string // row-major
	block    Block
	warnings warningList
	err      error
	isLast   bool
	parsed   sync.WaitGroup
}

func openTextSource(path string, format fileFormat, options Options, warnings *warningList) (rowSource, error) {
	table, err := openTextTable(path, format, options, warnings)
	if err != nil {
		return nil, err
	}
	layout, err := table.resolveLayout(options, warnings)
	if err != nil {
		return nil, err
	}
	if err := table.checkUnits(layout.numericColumns); err != nil {
		return nil, err
	}
	batchCount := min(runtime.GOMAXPROCS(0), 6) + 2 // One splitting goroutine cannot keep more than 6 parsers busy.
	r := &textSource{table: table, layout: layout, rowSchema: layout.buildSchema(), warnings: warnings,
		freeBatches: make(chan *textBatch, batchCount), readyBatches: make(chan *textBatch, batchCount), stop: make(chan struct{})}
	r.getDecimalMark = sync.OnceValues(func() (decimalMark, error) { return table.detectDecimalMark(layout.numericColumns) })
	for range batchCount {
		r.freeBatches <- new(textBatch)
	}
	return r, nil
}

func (r *textSource) schema() Schema { return r.rowSchema }

func (r *textSource) getLayout() columnLayout { return r.layout }

func (r *textSource) next() (Block, error) {
	r.startOnce.Do(func() { r.workers.Go(r.splitIntoBatches) })
	if r.currentBatch != nil {
		r.freeBatches <- r.currentBatch
	}
	r.currentBatch = <-r.readyBatches
	if r.currentBatch == nil {
		return Block{}, io.EOF
	}
	r.currentBatch.parsed.Wait()
	r.warnings.moveFrom(&r.currentBatch.warnings)
	if r.currentBatch.err == nil && r.currentBatch.block.Len() == 0 {
		return Block{}, io.EOF
	}
	if r.currentBatch.err != nil && r.currentBatch.isLast && r.table.options.Summary == "" {
		// The empty or text cells of a summary row fail before its values are compared, so look for that cause first.
		summary, _ := r.table.findSummary() // If this fails too, the batch's error is reported.
		if summary != nil {
			return Block{}, summary.toError("line", r.table.options)
		}
	}
	return r.currentBatch.block, r.currentBatch.err
}

func (r *textSource) Close() error {
	close(r.stop)
	r.workers.Wait()
	return nil
}

// splitIntoBatches reads the file into batches from r.free, starts parsing each one, and sends it to r.ready.
func (r *textSource) splitIntoBatches() {
	defer close(r.readyBatches)
	var splitWarnings warningList
	batch := <-r.freeBatches
	byteCount := 0
	dispatchBatch := func() {
		full := batch
		full.warnings.moveFrom(&splitWarnings)
		full.parsed.Add(1)
		r.workers.Go(func() {
			defer full.parsed.Done()
			if err := r.parseBatch(full); err != nil {
				full.err = err // It precedes any error from splitting, which ended the batch.
			}
		})
		r.readyBatches <- full
	}
	err := r.table.forEachRow(&splitWarnings, func(row record) error {
		batch.cells = append(batch.cells, row.cells...)
		batch.block.Lines = append(batch.block.Lines, row.line)
		for _, cell := range row.cells {
			byteCount += len(cell) + 8
		}
		if byteCount < batchBytes {
			return nil
		}
		dispatchBatch()
		select {
		case batch = <-r.freeBatches:
			batch.cells = batch.cells[:0]
			batch.block.Lines = batch.block.Lines[:0]
			byteCount = 0
			return nil
		case <-r.stop:
			batch = nil
			return io.EOF
		}
	})
	if batch != nil {
		batch.err = err
		batch.isLast = true
		dispatchBatch()
	}
}

// parseBatch fills a batch's block from its cells.
func (r *textSource) parseBatch(batch *textBatch) (err error) {
	options := r.table.options
	names := r.layout.names
	block := &batch.block
	block.Values = resizeSlice(block.Values, block.Len()*len(r.layout.numericColumns))[:0]
	r.layout.resizeTextColumns(block)
	decimal := decimalMark{mark: '.'}
	isMarkKnown := false
	for i, line := range block.Lines {
		cells := batch.cells[i*len(names):][:len(names)]
		for _, j := range r.layout.numericColumns {
			value, isShort := parseShortDecimal(cells[j], decimal.mark)
			if isShort && (isMarkKnown || !hasPointOrComma(cells[j])) {
				block.Values = append(block.Values, value)
				continue
			}
			if !isMarkKnown && hasPointOrComma(cells[j]) {
				decimal, err = r.getDecimalMark()
				if err != nil {
					return err
				}
				isMarkKnown = true
			}
			value, kind := parseCell(cells[j], decimal.mark)
			if kind != numberCell || !isFiniteFloat32(value) {
				position := cellPosition{"line", line, names[j]}
				if kind == textCell {
					return r.newNotNumberError(cells[j], j, position, decimal)
				}
				if err := validateValue(value, options); err != nil {
					return fmt.Errorf("%s (%s): %w", position, quoteTruncated(cells[j]), err)
				}
				warnOfConversion(kind, position, &batch.warnings)
			}
			block.Values = append(block.Values, value)
		}
		for role, j := range r.layout.textColumns {
			if j < 0 {
				continue
			}
			position := cellPosition{"line", line, names[j]}
			(*block.getTextColumn(role))[i], err = normalizeTextCell(cells[j], role, position, options, &batch.warnings)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// newNotNumberError returns the error for a cell of text in the numeric column j, with its most likely cause.
func (r *textSource) newNotNumberError(cell string, j int, position cellPosition, decimal decimalMark) error {
	options := r.table.options
	profile := r.table.profile
	if _, kind := parseCellAnyMark(cell); kind.isNumeric() {
		return fmt.Errorf("%s: the decimal mark of %s does not agree with %s; "+
			"write all numbers one way, and say which with %s or %s",
			position, quoteTruncated(cell), decimal.reason,
			options.FormatSetting("decimal", "point"), options.FormatSetting("decimal", "comma"))
	}
	if trimCell(cell) == position.column {
		return fmt.Errorf("line %d repeats the header, as happens when files are joined; delete it", position.number)
	}
	ignoreAdvice := ""
	if len(options.Columns) == 0 {
		ignoreAdvice = options.formatAdvice(", or leave the column out with %s", "ignore", position.column)
	}
	if isFormattedNumber(cell) {
		return fmt.Errorf("%s: %s is not a plain number; "+
			"save the column without %% or currency symbols and with negatives as -1.5%s",
			position, quoteTruncated(cell), ignoreAdvice)
	}
	if j < len(profile.isNumeric) && !profile.isNumeric[j] {
		return newTextColumnError(position, cell, options)
	}
	return fmt.Errorf("%s: %s is not a number; correct it, or empty the cell and set %s%s",
		position, quoteTruncated(cell), options.FormatSetting("missing", "median"), ignoreAdvice)
}
