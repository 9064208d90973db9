package protocol

import "github.com/isosweep/isosweep/step"

// Submission refers to a request to run a study, which is recorded in the store.
type Submission struct {
	Study string `json:"Study"`
	// Number counts the submissions of Study from 1.
	Number int `json:"Number"`
	// Plan is the digest of the plan's blob.
	Plan  string `json:"Plan"`
	Route Route  `json:"Route"`
}

// PageRequest asks for the next jobs of a plan that have neither a result nor a failure.
type PageRequest struct {
	Submission Submission `json:"Submission"`
	// From is the index in the plan's Jobs at which the page starts.
	From int `json:"From"`
	// InFlightKeys lists further jobs to check, whatever their index.
	InFlightKeys []string `json:"Held"`
}

// Page is the response to a PageRequest.
type Page struct {
	// Jobs lists the unfinished jobs. Those in InFlightKeys have no Steps, which keeps the payload small.
	Jobs []step.Job `json:"Jobs"`
	// DroppedKeys lists the InFlightKeys that the plan does not have.
	DroppedKeys []string `json:"Dropped"`
	// Next is the From of the following page, and HasMore is set if there is one.
	Next    int  `json:"Next"`
	HasMore bool `json:"More"`
}

// JoinRequest is the input of JoinActivity.
type JoinRequest struct {
	// Plan is the digest of a plan that contains the job with Key.
	Plan string `json:"Plan"`
	Key  string `json:"Key"`
	// Route is where the calling study would run the job.
	Route Route `json:"Route"`
	// StartedByCaller is set if the calling study started the job's workflow.
	StartedByCaller bool `json:"Own"`
}

// FailureReport is the input of FailureActivity.
type FailureReport struct {
	Submission Submission `json:"Submission"`
	// Key identifies the job.
	Key      string `json:"Key"`
	Cause    string `json:"Cause"`
	BadInput bool   `json:"BadInput"`
}
