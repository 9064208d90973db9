package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

// progressLogInterval is the minimum time between progress lines that are not redrawn in place.
const progressLogInterval = 5 * time.Second

// progressPrinter prints a line when a job ends, and shows the running jobs.
type progressPrinter struct {
	console *console
	// printedEvents holds the ID of each event that printOnce has printed.
	printedEvents map[string]bool
	lastLogTime   time.Time
	// firstRequestDigest is Submission.GetRequestDigest of the first status. A later status differs if the study was amended.
	firstRequestDigest string
}

func (p *progressPrinter) printOnce(eventID, line string) {
	if !p.printedEvents[eventID] {
		p.printedEvents[eventID] = true
		p.console.printf("%s", line)
	}
}

// printEvents prints the warnings and the job outcomes in status that are new. labels holds the label of each job.
func (p *progressPrinter) printEvents(status starter.Status, labels []string) {
	requestDigest := status.Submission.GetRequestDigest()
	p.firstRequestDigest = cmp.Or(p.firstRequestDigest, requestDigest)
	if requestDigest != p.firstRequestDigest {
		p.printOnce(requestDigest, warningPrefix+"the study's file was edited and run again, and this run now follows that version")
	}
	if other := status.SupersededBy; other != nil {
		p.printOnce(other.File, fmt.Sprintf(warningPrefix+"%s on %s has the name %q too; "+
			"this run keeps its own trials, but status and results show that one's", other.File, other.Host, other.Study))
	}
	for i, job := range status.Jobs {
		eventID := status.Plan.Jobs[i].Key
		for _, warning := range job.Warnings {
			p.printOnce(eventID+warning, warningPrefix+labels[i]+": "+warning)
		}
		if job.State == starter.Failed {
			eventID = job.Failure.Cause // The trials that depend on a failed step share its cause, which is printed once.
		}
		if job.State == starter.Failed || job.HasResult() && !job.Cached {
			p.printOnce(eventID, labels[i]+": "+report.DescribeActivity(status, i))
		}
	}
}

// printStatus prints the new events in status. It shows the active jobs as live lines on a terminal, and otherwise logs them
// every progressLogInterval while a job is training or waiting.
func (p *progressPrinter) printStatus(status starter.Status) {
	trials := status.Results().Trials
	labels := report.ListJobLabels(status.Plan, trials)
	p.printEvents(status, labels)
	var rows [][]string
	for i, job := range status.Jobs {
		if job.State == starter.Running || job.State == starter.Pending && job.Progress.WaitReason != "" {
			rows = append(rows, []string{"", labels[i], report.DescribeActivity(status, i)})
		}
	}
	text := strings.TrimSuffix(report.FormatHeadline(status, trials)+"\n"+report.AlignColumns(rows), "\n")
	trainingCount, _ := status.ComputeThroughput()
	if p.console.terminal != nil {
		p.console.setLiveLines(strings.Split(text, "\n"))
	} else if time.Since(p.lastLogTime) >= progressLogInterval && (trainingCount > 0 || strings.Contains(text, "waiting for")) {
		p.lastLogTime = time.Now()
		p.console.printf("%s", text)
	}
}
