package jobstate

import "github.com/isosweep/isosweep/artifacts"

// StepManifest is the manifest of one step of a job.
type StepManifest struct {
	// Kind names the step within its job.
	Kind string
	artifacts.Manifest
}

// Manifests lists the finished steps of a job, in the order in which they ran.
type Manifests []StepManifest

// Get returns the manifest of the step of the given kind, or the zero Manifest if that step has not finished.
func (m Manifests) Get(kind string) artifacts.Manifest {
	for _, finished := range m {
		if finished.Kind == kind {
			return finished.Manifest
		}
	}
	return artifacts.Manifest{}
}

// First returns the manifest of the job's step.Job.FirstStep, or the zero Manifest if that step has not finished.
func (m Manifests) First() artifacts.Manifest {
	if len(m) == 0 {
		return artifacts.Manifest{}
	}
	return m[0].Manifest
}
