package html

import (
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

// Study holds everything that a page shows except the figures. It is meant to be sent as JSON, and no string in it is markup.
type Study struct {
	Name string `json:"name"`
	// StateCounts is the result of report.FormatStateCounts.
	StateCounts string     `json:"tally"`
	Table       Table      `json:"table"`
	Graph       []Node     `json:"graph"`
	Provenance  Provenance `json:"provenance"`
}

// DescribeStudy derives a Study from status, without reading the store.
func DescribeStudy(status starter.Status) Study {
	results := status.Results()
	return Study{
		Name: results.Study, StateCounts: report.FormatStateCounts(results.Trials),
		Table: newTable(results), Graph: newGraph(status, results), Provenance: newProvenance(status, results),
	}
}
