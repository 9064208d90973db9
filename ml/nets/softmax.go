package nets

import . "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

// LogSumExpRows maps terms [n, k] to log Σ exp [n], without overflow.
func LogSumExpRows(terms *Node) *Node {
	largest := StopGradient(ReduceMax(terms, 1))
	return Add(largest, Log(ReduceSum(Exp(Sub(terms, InsertAxes(largest, -1))), 1)))
}

// CrossEntropy returns the mean negative log softmax of logits [n, k] at one-hot targets [n, k].
func CrossEntropy(logits, targets *Node) *Node {
	return ReduceAllMean(Sub(LogSumExpRows(logits), ReduceSum(Mul(logits, targets), 1)))
}
