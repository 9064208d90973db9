package autoencoder

import (
	"cmp"
	"fmt"
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
)

func newInverseDensity(width, components int) metrics.InverseDensity {
	rng := random.Stream(1, "mixture", 0)
	mixture := &gmm.Model{
		Means:  matrix.Dense{Cols: width, Data: random.Uniform(rng, width*components, 0, 1)},
		Median: 0.5, Deviation: 2,
	}
	for range components {
		mixture.Weights = append(mixture.Weights, 1/float64(components))
		mixture.Variances = append(mixture.Variances, 0.02+0.05*rng.Float64())
	}
	return metrics.InverseDensity{Mixture: mixture, Epsilon: 3}
}

// fixture is one batch and one set of weights, in float64.
type fixture struct {
	activation            string
	objective             Objective
	dims                  [][]int
	weights               [][]float64
	x, mix, probes, noise []float64
	variational           bool
}

const fixtureRows, fixtureWidth, fixtureLatent = 5, 4, 3

// applyMLP is a plain forward pass that shares no code with the graph. weights alternates weight matrices and biases.
func (p fixture) applyMLP(weights [][]float64, x []float64) []float64 {
	activate := map[string]func(float64) float64{
		"relu": func(v float64) float64 { return max(v, 0) },
		"silu": func(v float64) float64 { return v / (1 + math.Exp(-v)) },
		"elu":  func(v float64) float64 { return max(v, 0) + math.Expm1(min(v, 0)) },
		"tanh": math.Tanh,
	}[p.activation]
	for layer := 0; layer < len(weights); layer += 2 {
		y := append([]float64{}, weights[layer+1]...)
		for o := range y {
			for i, v := range x {
				index := o*len(x) + i
				if len(x) < len(y) { // nets.Linear stores the smaller dimension first.
					index = i*len(y) + o
				}
				y[o] += weights[layer][index] * v
			}
			if layer+2 < len(weights) {
				y[o] = activate(y[o])
			}
		}
		x = y
	}
	return x
}

func (p fixture) decode(z []float64) []float64 {
	// The encoder and the decoder have equally many arrays. A VAE's log scale follows them.
	arrayCount := len(p.weights) / 2
	x := p.applyMLP(p.weights[arrayCount:2*arrayCount], z)
	for i, v := range x {
		x[i] = 1 / (1 + math.Exp(-v))
	}
	return x
}

func (p fixture) computeMetricScale(x []float64) float64 {
	if p.objective.Metric == (metrics.Height{}) {
		return (1 + x[2]*x[2]) / 20
	}
	metric, ok := p.objective.Metric.(metrics.InverseDensity)
	if !ok {
		return 1
	}
	var density float64
	for k, variance := range metric.Mixture.Variances {
		term := metric.Mixture.Weights[k]
		for j, mean := range metric.Mixture.Means.Row(k) {
			term *= math.Exp(-math.Pow(x[j]-float64(mean), 2)/(2*variance)) / math.Sqrt(2*math.Pi*variance)
		}
		density += term
	}
	if !metric.Raw {
		density = math.Exp((math.Log(density) - metric.Mixture.Median) / metric.Mixture.Deviation)
	}
	return 1 / (metric.Epsilon*density + 1)
}

var featureLayers = nets.MLP([]int{fixtureWidth, 5, fixtureWidth}, nets.SiLU())

func initFeatureWeights() (weights [][]float64) {
	for _, w := range nets.InitWeights(featureLayers.Params(), 0) {
		weights = append(weights, mltest.ToFloat64(w.Data))
	}
	return weights
}

// computeGram forms G from a finite-difference Jacobian.
func (p fixture) computeGram(z []float64) (g [fixtureLatent][fixtureLatent]float64) {
	scale := p.computeMetricScale(p.decode(z))
	for d := range fixtureWidth {
		row := mltest.NumericalGradient(z, func() float64 {
			if _, ok := p.objective.Metric.(metrics.Feature); ok {
				return fixture{activation: "silu"}.applyMLP(initFeatureWeights(), p.decode(z))[d]
			}
			return p.decode(z)[d]
		})
		for a := range g {
			for b := range g {
				g[a][b] += scale * row[a] * row[b]
			}
		}
	}
	return g
}

// computeReferenceLoss returns the data term and the optional terms plus Alpha · mean Tr(G²) / (mean Tr G)², with G taken at mixed embeddings.
func (p fixture) computeReferenceLoss() float64 {
	var embeddings [fixtureRows][]float64
	var dataTerm, trace, traceOfSquare float64
	for i := range embeddings {
		x := p.x[i*fixtureWidth : (i+1)*fixtureWidth]
		embeddings[i] = p.applyMLP(p.weights[:len(p.weights)/2], x)
		if guide := p.objective.Guide; guide != nil { // It reads the posterior mean, so it precedes the sampling.
			for a, target := range guide.targets.Row(i) {
				dataTerm += guide.weight * math.Pow(embeddings[i][a]-float64(target), 2) / (fixtureRows * fixtureLatent)
			}
		}
		if p.variational {
			for a, logVariance := range embeddings[i][fixtureLatent:] {
				mean := embeddings[i][a]
				dataTerm += (mean*mean + math.Exp(logVariance) - 1 - logVariance) / 2 / fixtureRows // The KL divergence.
				embeddings[i][a] += math.Exp(logVariance/2) * p.noise[i*fixtureLatent+a]
			}
		}
		if featureLoss := p.objective.FeatureLoss; featureLoss != nil {
			for j, feature := range (fixture{activation: "silu"}).applyMLP(initFeatureWeights(), p.decode(embeddings[i][:fixtureLatent])) {
				dataTerm += featureLoss.scale * math.Pow(feature-float64(featureLoss.targets.Row(i)[j]), 2) / fixtureRows
			}
		}
		for j, v := range p.decode(embeddings[i][:fixtureLatent]) {
			if p.variational {
				logScale := p.weights[len(p.weights)-1][0]
				dataTerm -= distuv.Normal{Mu: v, Sigma: math.Exp(logScale)}.LogProb(x[j]) / fixtureRows
			} else {
				dataTerm += (v - x[j]) * (v - x[j]) / (fixtureRows * fixtureWidth)
			}
		}
	}
	regularizedRows := cmp.Or(p.objective.RegularizerBatch, fixtureRows)
	for i, embedding := range embeddings[:regularizedRows] {
		previous := embeddings[(i+fixtureRows-1)%fixtureRows]
		z := make([]float64, fixtureLatent)
		for a := range z {
			z[a] = p.mix[i]*embedding[a] + (1-p.mix[i])*previous[a]
		}
		v := p.probes[i*fixtureLatent:]
		for a, row := range p.computeGram(z) {
			var gramTimesProbe, squares float64
			for b, entry := range row {
				gramTimesProbe += entry * v[b]
				squares += entry * entry
			}
			if p.objective.Hutchinson {
				trace += v[a] * gramTimesProbe
				traceOfSquare += gramTimesProbe * gramTimesProbe
			} else {
				trace += row[a]
				traceOfSquare += squares
			}
		}
	}
	return dataTerm + p.objective.Alpha*float64(regularizedRows)*traceOfSquare/(trace*trace)
}

// checkObjective compares the gradients with finite differences, and an MLP's loss with computeReferenceLoss.
func checkObjective(t *testing.T, a Architecture, objective Objective) {
	a.Input, a.Latent, a.Output = fixtureWidth, fixtureLatent, "sigmoid"
	net := testutil.Must(a.build())
	rng := random.Stream(2, "problem", 0)
	p := fixture{
		activation: a.Activation, variational: a.Variational, objective: objective,
		noise:  mltest.ToFloat64(random.Normal(rng, fixtureRows*fixtureLatent)),
		x:      mltest.ToFloat64(random.Uniform(rng, fixtureRows*fixtureWidth, 0, 1)),
		mix:    mltest.ToFloat64(random.Uniform(rng, fixtureRows, minMixWeight, maxMixWeight)),
		probes: mltest.ToFloat64(random.Normal(rng, fixtureRows*fixtureLatent)),
	}
	for _, param := range net.params() {
		p.dims = append(p.dims, param.Dims)
		p.weights = append(p.weights, mltest.ToFloat64(random.Uniform(rng, device.CountElements(param.Dims), -1, 1)))
	}
	exec := graph.MustNewExec(mltest.OpenCPU(t).Backend, func(in []*graph.Node) []*graph.Node {
		b := batch{x: in[0], mix: in[1], probes: in[2], noise: in[3]}
		toNode := func(m matrix.Dense) *graph.Node {
			return graph.Reshape(graph.Const(b.x.Graph(), mltest.ToFloat64(m.Data)), m.Len(), m.Cols)
		}
		if objective.Guide != nil {
			b.guideTargets = toNode(objective.Guide.targets)
		}
		if objective.FeatureLoss != nil {
			b.featureTargets = toNode(objective.FeatureLoss.targets)
		}
		loss, _, _ := objective.buildLoss(net, in[4:], b)
		return append([]*graph.Node{loss}, autodiff.Gradient(loss, in[4:]...)...)
	})
	run := func() []*tensors.Tensor {
		args := []any{
			tensors.FromFlatDataAndDimensions(p.x, fixtureRows, fixtureWidth),
			tensors.FromFlatDataAndDimensions(p.mix, fixtureRows, 1),
			tensors.FromFlatDataAndDimensions(p.probes, fixtureRows, fixtureLatent),
			tensors.FromFlatDataAndDimensions(p.noise, fixtureRows, fixtureLatent),
		}
		for i, w := range p.weights {
			args = append(args, tensors.FromFlatDataAndDimensions(w, p.dims[i]...))
		}
		return testutil.Must(exec.Call(args...))
	}
	loss := func() float64 { return tensors.ToScalar[float64](run()[0]) }

	if a.Image.Size() == 0 {
		mltest.AssertNear(t, "loss", []float64{loss()}, []float64{p.computeReferenceLoss()}, 1e-7)
	}
	gradients := run()[1:]
	for i, param := range net.params() {
		mltest.AssertNear(t, param.Name, tensors.MustCopyFlatData[float64](gradients[i]), mltest.NumericalGradient(p.weights[i], loss), 1e-5)
	}
}

func TestObjective_MatchesReferenceAndFiniteDifferences(t *testing.T) {
	raw := newInverseDensity(fixtureWidth, 3)
	raw.Raw = true
	for name, metric := range map[string]metrics.Metric{
		"identity": metrics.Euclidean{}, "invden": newInverseDensity(fixtureWidth, 3), "invden-raw": raw, "height": metrics.Height{},
		"feature": metrics.Feature{Network: nets.Freeze(featureLayers, nets.InitWeights(featureLayers.Params(), 0))},
	} {
		for network, a := range map[string]Architecture{
			"relu": {Widths: []int{6, 5}, Activation: "relu"}, "silu": {Widths: []int{6, 5}, Activation: "silu"},
			"elu": {Widths: []int{6, 5}, Activation: "elu"}, "tanh": {Widths: []int{6, 5}, Activation: "tanh"},
			"variational": {Widths: []int{6}, Activation: "silu", Variational: true},
			"conv":        {Widths: []int{6}, Activation: "silu", Image: matrix.ImageShape{Channels: 1, Height: 2, Width: 2}},
		} {
			for _, hutchinson := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%s/hutchinson=%v", name, network, hutchinson), func(t *testing.T) {
					checkObjective(t, a, Objective{Alpha: 0.7, Metric: metric, Hutchinson: hutchinson})
				})
			}
		}
	}
}

func TestObjective_OptionalTermsMatchReferenceAndFiniteDifferences(t *testing.T) {
	network := nets.Freeze(featureLayers, nets.InitWeights(featureLayers.Params(), 0))
	guide := NewGuide(mltest.NewGaussianRows(1, fixtureRows, fixtureLatent), 0.3)
	featureLoss := testutil.Must(NewFeatureLoss(t.Context(), mltest.OpenCPU(t), network,
		mltest.NewGaussianRows(2, fixtureRows, fixtureWidth), 0.2))
	metric := metrics.Feature{Network: network}
	for name, objective := range map[string]Objective{
		"guide":                       {Guide: guide},
		"feature loss":                {FeatureLoss: featureLoss},
		"regularizer batch":           {Alpha: 0.7, Metric: newInverseDensity(fixtureWidth, 3), RegularizerBatch: 2},
		"regularizer batch of probes": {Alpha: 0.7, Metric: metric, RegularizerBatch: 3, Hutchinson: true},
		"all":                         {Alpha: 0.7, Metric: metric, RegularizerBatch: 2, Guide: guide, FeatureLoss: featureLoss},
	} {
		for networkName, a := range map[string]Architecture{
			"mlp":         {Widths: []int{6, 5}, Activation: "silu"},
			"variational": {Widths: []int{6}, Activation: "silu", Variational: true},
			"conv":        {Widths: []int{6}, Activation: "silu", Image: matrix.ImageShape{Channels: 1, Height: 2, Width: 2}},
		} {
			t.Run(name+"/"+networkName, func(t *testing.T) { checkObjective(t, a, objective) })
		}
	}
}

func TestNewGuide_CentersAndScalesToUnitRootMeanSquare(t *testing.T) {
	// The centered entries are ±1 and ±7, whose root mean square is 5.
	guide := NewGuide(matrix.Dense{Cols: 2, Data: []float32{9, -7, 11, 7}}, 1)
	mltest.AssertNear(t, "targets", guide.targets.Data, []float32{-0.2, -1.4, 0.2, 1.4}, 1e-6)
}

func TestNewFeatureLoss_DividesByTotalVariance(t *testing.T) {
	// The network is the identity, and the columns have the variances 1 and 49.
	rows := matrix.Dense{Cols: 2, Data: []float32{9, -7, 11, 7}}
	loss := testutil.Must(NewFeatureLoss(t.Context(), mltest.OpenCPU(t), nets.Freeze(nets.Sequential{}, nil), rows, 5))
	mltest.AssertNear(t, "scale", []float64{loss.scale}, []float64{5.0 / 50}, 1e-9)
}
