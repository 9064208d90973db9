package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

// Node groups the jobs of one kind, or the trials of one method, that have the same dependencies, so a graph has a few
// dozen nodes however large the grid is. Nodes are in topological order.
type Node struct {
	Label string `json:"label"`
	// Summary counts Jobs and cache hits, and adds up their times.
	Summary string `json:"summary"`
	// Dependencies holds the indices of the nodes that this node depends on directly, and not also through another node.
	Dependencies []int `json:"needs"`
	Jobs         []Job `json:"jobs"`
}

// Job is one job of a node.
type Job struct {
	ID    string        `json:"id"`
	Label string        `json:"label"`
	State starter.State `json:"state"`
	// Cached says that the job's first step had finished before the study was last submitted.
	Cached bool `json:"cached,omitempty"`
	// Activity says what the job is doing or how it ended, and Times how long each of its steps took.
	Activity string `json:"activity"`
	Times    string `json:"times,omitempty"`
	seconds  float64
}

func newGraph(status starter.Status, results starter.Results) []Node {
	labels := report.ListJobLabels(status.Plan, results.Trials)
	nodeLabels := slices.Clone(labels)
	for i, job := range status.Plan.Jobs {
		if name := starter.GetCommandScoreName(job); name != "" {
			nodeLabels[i] = "score " + name
		}
	}
	for _, baseline := range status.Plan.Baselines {
		nodeLabels[baseline.Job] = report.FormatBaselineName(baseline.Spec.Model, baseline.Role)
	}
	for _, trial := range status.Plan.Trials {
		for _, job := range append([]int{trial.Job}, trial.Rungs...) {
			nodeLabels[job] = trial.Spec.Method()
		}
	}
	var nodes []Node
	nodeByJobKey, nodeByGroupKey := map[string]int{}, map[string]int{}
	for i, job := range status.Plan.Jobs {
		dependencies := []int{}
		for _, key := range job.Dependencies {
			dependencies = append(dependencies, nodeByJobKey[key])
		}
		dependencies = reduceDependencies(nodes, dependencies)
		groupKey := fmt.Sprint(nodeLabels[i], dependencies)
		if _, exists := nodeByGroupKey[groupKey]; !exists {
			nodeByGroupKey[groupKey] = len(nodes)
			nodes = append(nodes, Node{Label: nodeLabels[i], Dependencies: dependencies})
		}
		nodeIndex := nodeByGroupKey[groupKey]
		nodeByJobKey[job.Key] = nodeIndex
		nodes[nodeIndex].Jobs = append(nodes[nodeIndex].Jobs, newJob(status, i, labels[i]))
	}
	for i := range nodes {
		nodes[i].Summary = summarizeJobs(nodes[i].Jobs)
	}
	return nodes
}

// reduceDependencies returns the sorted, distinct dependencies that are not reachable from another of them.
func reduceDependencies(nodes []Node, dependencies []int) []int {
	isIndirect := map[int]bool{}
	var visit func(int)
	visit = func(nodeIndex int) {
		for _, dependency := range nodes[nodeIndex].Dependencies {
			isIndirect[dependency] = true
			visit(dependency)
		}
	}
	for _, nodeIndex := range dependencies {
		visit(nodeIndex)
	}
	slices.Sort(dependencies)
	return slices.DeleteFunc(slices.Compact(dependencies), func(nodeIndex int) bool { return isIndirect[nodeIndex] })
}

func newJob(status starter.Status, jobIndex int, label string) Job {
	jobStatus := status.Jobs[jobIndex]
	job := Job{
		ID: status.Plan.Jobs[jobIndex].ID(), Label: label, State: jobStatus.State, Activity: report.DescribeActivity(status, jobIndex),
		Cached: jobStatus.HasResult() && jobStatus.Manifests.First().Finished.Before(status.Submission.Time),
	}
	var times []string
	for _, manifest := range jobStatus.Manifests {
		job.seconds += manifest.Seconds
		times = append(times, manifest.Kind+" "+formatElapsed(manifest.Seconds))
	}
	job.Times = strings.Join(times, ", ")
	return job
}

func summarizeJobs(jobs []Job) string {
	var doneCount, cachedCount int
	var seconds float64
	for _, job := range jobs {
		seconds += job.seconds
		if job.State == starter.Done {
			doneCount++
		}
		if job.Cached {
			cachedCount++
		}
	}
	text := fmt.Sprintf("%d of %d done", doneCount, len(jobs))
	if cachedCount > 0 {
		text += fmt.Sprintf(", %d cached", cachedCount)
	}
	if seconds > 0 {
		text += ", " + formatElapsed(seconds)
	}
	return text
}

// formatElapsed formats a measured time, which unlike an estimate may be well under a second.
func formatElapsed(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.2fs", seconds)
	}
	return report.FormatDuration(seconds)
}
