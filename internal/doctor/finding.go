// Package doctor checks the build, the settings, the machine, the store, Temporal and the workers, and suggests a fix for
// each problem.
package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/internal/report"
)

// State is the outcome of a check.
type State string

// The values of State. Studies can run despite a Warning. A check is Skipped if its prerequisite has Failed.
const (
	OK      State = "ok"
	Warning State = "warning"
	Failed  State = "failed"
	Skipped State = "skipped"
)

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Fix is the suggested next step. It is set for every warning and failure.
	Fix string `json:"fix,omitempty"`
}

// Findings is the list to which each Check method appends.
type Findings []Finding

func (f *Findings) addOK(check, format string, args ...any) {
	*f = append(*f, Finding{Check: check, State: OK, Detail: fmt.Sprintf(format, args...)})
}

func (f *Findings) addWarning(check, detail, fix string) {
	*f = append(*f, Finding{check, Warning, detail, fix})
}

func (f *Findings) addFailure(check, detail, fix string) {
	*f = append(*f, Finding{check, Failed, detail, fix})
}

// AddError records a failure. If the message of err has the form "DETAIL; FIX", that FIX replaces the argument fix.
func (f *Findings) AddError(check string, err error, fix string) {
	detail := err.Error()
	if before, after, found := strings.CutLast(detail, "; "); found {
		detail, fix = before, after
	}
	f.addFailure(check, detail, fix)
}

// AddSkipped records that a check did not run because its prerequisite failed.
func (f *Findings) AddSkipped(check, prerequisite string) {
	*f = append(*f, Finding{Check: check, State: Skipped, Detail: "needs " + prerequisite})
}

// IsHealthy reports whether no check failed.
func (f Findings) IsHealthy() bool {
	return !slices.ContainsFunc(f, func(finding Finding) bool { return finding.State == Failed })
}

// FormatText renders the findings for a terminal.
func (f Findings) FormatText() string {
	var rows [][]string
	counts := map[State]int{}
	for _, finding := range f {
		counts[finding.State]++
		rows = append(rows, []string{string(finding.State), finding.Check, strings.Join(strings.Fields(finding.Detail), " ")})
		if finding.Fix != "" {
			rows = append(rows, []string{"", "", "fix: " + finding.Fix})
		}
	}
	summary := "All checks passed."
	if counts[Failed] > 0 {
		summary = fmt.Sprintf("%d of %d checks failed.", counts[Failed], len(f))
	} else if counts[Warning] > 0 {
		summary = "Studies can run, but see the warnings."
	}
	return report.AlignColumns(rows) + "\n" + summary + "\n"
}
