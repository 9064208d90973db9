package training

import (
	"errors"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	// maxValidationRows is the size of the fixed sample on which the validation loss is evaluated.
	maxValidationRows = 1000
	// stepsPerValidationBatch is the number of optimizer steps between two evaluations, for each batch that one takes. It
	// bounds the share of the time that validation takes, whatever the sizes of the data and of a batch are.
	stepsPerValidationBatch = 10
)

// The columns of Selection.Curve. The terms of the loss start at ValidationTermsColumn.
const (
	ValidationStepColumn = iota
	ValidationLossColumn
	ValidationTermsColumn
)

// Selection holds the weights with the lowest validation loss, and the evaluations among which they were chosen.
type Selection struct {
	Weights []device.Array
	// Curve has a row for each evaluation: the number of completed steps, the validation loss, and its terms.
	Curve matrix.Dense
	// loss is the validation loss of Weights, or +Inf before the first finite one.
	loss float32
}

func isImprovement(loss, bestLoss float32) bool { return loss < bestLoss && loss >= -math.MaxFloat32 }

// FindBestEvaluation returns the index of the first row of a Selection.Curve with the lowest loss, or -1 if no loss is finite.
func FindBestEvaluation(curve matrix.Dense) int {
	bestIndex, bestLoss := -1, float32(math.Inf(1))
	for i := range curve.Len() {
		if loss := curve.Row(i)[ValidationLossColumn]; isImprovement(loss, bestLoss) {
			bestIndex, bestLoss = i, loss
		}
	}
	return bestIndex
}

// validator evaluates a loss on held-out rows. Every evaluation uses the same rows, batches and random numbers, so two differ
// only in their weights. The steps at which it evaluates do not depend on the length of the run.
type validator struct {
	problem Problem
	program *device.Program
	// rowIndices is the sample, which is evaluated in batchCount batches of nearly equal size.
	rowIndices []int
	batchCount int
	// history holds the evaluations at the multiples of interval steps.
	interval int
	history  Selection
}

func newValidator(p Problem, batchSize int) (*validator, error) {
	if p.Rows < 1 {
		return nil, errors.New("cannot compute a validation loss on 0 rows")
	}
	rowIndices := random.Stream(0, "validation rows", 0).Perm(p.Rows)[:min(p.Rows, maxValidationRows)]
	batchCount := (len(rowIndices) + batchSize - 1) / batchSize
	return &validator{
		problem: p, rowIndices: rowIndices, batchCount: batchCount, interval: stepsPerValidationBatch * batchCount,
		history: Selection{Curve: matrix.New(0, ValidationTermsColumn+p.TermCount), loss: float32(math.Inf(1))},
	}, nil
}

// compile makes the validator read its weights from the first weightCount arrays of the state of optimizer.
func (v *validator) compile(optimizer *device.Program, weightCount int) (err error) {
	v.program, err = optimizer.CompileView(weightCount, func(weights, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{stackLoss(v.problem.Loss(weights, inputs))}
	})
	return err
}

// evaluate returns v.history with an evaluation of the current weights added. It leaves v.history unchanged.
func (v *validator) evaluate(completedSteps int) (_ Selection, err error) {
	sums := make([]float64, 1+v.problem.TermCount)
	for i := range v.batchCount {
		batch := v.rowIndices[i*len(v.rowIndices)/v.batchCount : (i+1)*len(v.rowIndices)/v.batchCount]
		inputs := v.problem.Batch(batch, random.Stream(0, "validation batch", i))
		if err := v.program.CallAndView(func(lossAndTerms []float32) { matrix.Accumulate(sums, lossAndTerms) }, inputs...); err != nil {
			return v.history, err
		}
	}
	next := v.history
	next.Curve.Data = append(next.Curve.Data, float32(completedSteps))
	for _, sum := range sums {
		next.Curve.Data = append(next.Curve.Data, float32(sum/float64(v.batchCount)))
	}
	if loss := next.Curve.Row(next.Curve.Len() - 1)[ValidationLossColumn]; isImprovement(loss, next.loss) {
		next.loss = loss
		next.Weights, err = v.program.DownloadState()
	}
	return next, err
}

// SelectWeights returns the weights with the lowest validation loss so far, or ErrDiverged. The current weights are always
// a candidate, and are the result if the problem has no Validation or no loss is finite. It does not change the run, so a run
// that continues afterwards equals one that never paused.
func (t *Trainer) SelectWeights() (Selection, error) {
	selection := Selection{Curve: t.ValidationCurve()}
	currentWeights, err := t.Weights()
	if err != nil {
		return selection, err
	}
	if t.validator != nil {
		selection = t.validator.history
		if completedSteps, _ := t.GetProgress(); completedSteps%t.validator.interval != 0 {
			defer t.device.FlushDenormals()()
			selection, err = t.validator.evaluate(completedSteps)
		}
	}
	if selection.Weights == nil {
		selection.Weights = currentWeights
	}
	return selection, err
}

// ValidationCurve returns the Selection.Curve of the evaluations that Step has made. It is the zero matrix if the problem
// has no Validation.
func (t *Trainer) ValidationCurve() matrix.Dense {
	if t.validator == nil {
		return matrix.Dense{}
	}
	return t.validator.history.Curve
}
