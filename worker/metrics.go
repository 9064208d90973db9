package worker

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/temporal"

	"github.com/isosweep/isosweep/workflows/protocol"
)

// stepMetrics counts the attempts at steps and their duration.
type stepMetrics struct{ attempts, seconds *prometheus.CounterVec }

func newStepMetrics() stepMetrics {
	return stepMetrics{
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "isosweep_step_attempts_total", Help: "Attempts at steps that have ended, by kind of step and outcome.",
		}, []string{"kind", "outcome"}),
		seconds: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "isosweep_step_seconds_total", Help: "Total duration of those attempts, by kind of step.",
		}, []string{"kind"}),
	}
}

func (m stepMetrics) recordAttempt(kind string, duration time.Duration, err error) {
	outcome := "done"
	if err != nil {
		outcome = "failed"
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok && !cause.NonRetryable() {
		outcome = map[string]string{
			protocol.InterruptedError:   "interrupted",
			protocol.TransientError:     "outage",
			protocol.StoreRejectedError: "outage",
			protocol.DeclinedError:      "declined",
		}[cause.Type()]
	}
	m.attempts.WithLabelValues(kind, outcome).Inc()
	m.seconds.WithLabelValues(kind).Add(duration.Seconds())
}

// Describe implements prometheus.Collector. It sends no descriptors, which makes the worker an unchecked collector.
func (w *Worker) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (w *Worker) Collect(out chan<- prometheus.Metric) {
	w.stepMetrics.attempts.Collect(out)
	w.stepMetrics.seconds.Collect(out)
	emit := func(name, help string, kind prometheus.ValueType, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("isosweep_"+name, help, nil, labels), kind, float64(value))
	}
	for name, class := range map[string]string{"train": protocol.TrainQueue, "short": protocol.ShortQueue} {
		runningSteps := w.slotPools[class].runningSteps
		labels := prometheus.Labels{"class": name}
		emit("slots", "Steps that may run at a time.", prometheus.GaugeValue, int64(cap(runningSteps)), labels)
		emit("slots_busy", "Steps that are running.", prometheus.GaugeValue, int64(len(runningSteps)), labels)
	}
	emit("training_steps_total", "Optimizer steps taken.", prometheus.CounterValue, w.activities.GetTrainingStepCount(), nil)
	emit("dataset_bytes", "Size of the datasets held in memory.", prometheus.GaugeValue, w.activities.GetDataBytes(), nil)
	emit("worker_info", "The worker's devices and algorithm versions.", prometheus.GaugeValue, 1,
		prometheus.Labels{"devices": w.Devices, "algorithms": w.VersionDigest})
}
