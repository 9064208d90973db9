package figure

// LossTrace is the total loss of a running job at some of its optimizer steps.
type LossTrace struct {
	Label         string
	Steps, Losses Floats
}

// BuildLiveFigure returns a figure of the losses from running jobs' heartbeats, which are not in the store.
func BuildLiveFigure(traces []LossTrace) Figure {
	f := Figure{
		ID: "live", Section: TrainingSection, Title: "Training now", ColumnCount: 1,
		Caption: "The total loss, as a mean over about 20 batches or as a command reports it, from the heartbeats that this process has seen.",
	}
	p := Panel{Title: "Loss"}
	for i, trace := range traces {
		line := Line{Label: trace.Label, Class: NoClass, Colour: getLineColour(i, len(traces)), X: trace.Steps, Y: trace.Losses}
		if len(trace.Steps) == 1 {
			line.Marker = Circle
		}
		p.Lines = append(p.Lines, line)
		f.Legend = append(f.Legend, LegendEntry{Label: line.Label, Class: NoClass, Colour: line.Colour})
	}
	p.fitAxesToLines("step", linearOnly, "loss", curveLogRatio)
	f.Panels = []Panel{p}
	return f
}
