package command

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/isosweep/isosweep/activities/executor"
)

const (
	// maxProgressLineBytes is the length above which a line of the progress file is ignored.
	maxProgressLineBytes = 64 << 10
	// maxProgressBytesPerRead bounds the time of one read. Of a longer backlog only the end is read.
	maxProgressBytesPerRead = 16 << 20
	// maxCurvePoints is the number of points above which a curve is downsampled.
	maxCurvePoints = 10_000
)

// progressLine is one line of the progress file. A field has no value if the line lacks it.
type progressLine struct{ Step, Total, Loss optionalNumber }

// progressReader follows the file of JSON lines to which a program appends its progress.
type progressReader struct {
	path string
	// offset is the position of the first byte that has not been parsed.
	offset           int64
	invalidLineCount int
	// step, total and loss are the latest values. step counts the lines of a program that reports none.
	step, total, loss float64
	// firstStep is the step of this attempt's first line, which was read at firstTime. The last line was read at lastTime.
	firstStep           float64
	firstTime, lastTime time.Time
	// curve holds the step and the loss of the last line in each interval of resolution steps, in ascending order. While
	// resolution is 0 it holds every line.
	curve      [][2]float64
	resolution float64
}

func newProgressReader(path string) *progressReader { return &progressReader{path: path} }

// restoreCurve continues from the curve that a checkpoint holds.
func (r *progressReader) restoreCurve(curve [][2]float64, resolution float64) {
	r.curve, r.resolution = curve, resolution
	if len(curve) > 0 {
		r.step = curve[len(curve)-1][0]
	}
}

// readNewLines parses the complete lines that were appended since the last call.
func (r *progressReader) readNewLines() { r.readLines(false /* isFileComplete */) }

// readRemainingLines is readNewLines after the program has exited. It also parses a last line that has no line break.
func (r *progressReader) readRemainingLines() { r.readLines(true /* isFileComplete */) }

func (r *progressReader) readLines(isFileComplete bool) {
	info, err := os.Stat(r.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == r.offset {
		return
	}
	file, err := os.Open(r.path)
	if err != nil {
		return
	}
	defer file.Close()
	if info.Size() < r.offset { // The program has started the file again.
		r.offset = 0
	}
	r.offset = max(r.offset, info.Size()-maxProgressBytesPerRead)
	lines := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, info.Size()-r.offset), maxProgressLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) == 0 || errors.Is(err, io.EOF) && !isFileComplete {
			return
		}
		r.offset += int64(len(line))
		r.parseLine(line)
	}
}

func (r *progressReader) parseLine(text []byte) {
	var line progressLine
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	if unmarshalLenient(text, &line) != nil {
		r.invalidLineCount++
		return
	}
	r.step++
	if line.Step.value != nil {
		r.step = *line.Step.value
	}
	if line.Total.value != nil {
		r.total = *line.Total.value
	}
	r.lastTime = time.Now()
	if r.firstTime.IsZero() {
		r.firstStep, r.firstTime = r.step, r.lastTime
	}
	if line.Loss.value != nil {
		r.loss = *line.Loss.value
		r.addPoint([2]float64{r.step, r.loss})
	}
}

// addPoint appends a point to the curve. It replaces those at the same or a later step, which a resumed program repeats.
func (r *progressReader) addPoint(point [2]float64) {
	for len(r.curve) > 0 && r.getInterval(r.curve[len(r.curve)-1][0]) >= r.getInterval(point[0]) {
		r.curve = r.curve[:len(r.curve)-1]
	}
	r.curve = append(r.curve, point)
	if len(r.curve) <= maxCurvePoints {
		return
	}
	// A power of two that leaves at most half of the points.
	span := r.curve[len(r.curve)-1][0] - r.curve[0][0]
	r.resolution = math.Exp2(math.Ceil(math.Log2(2 * span / maxCurvePoints)))
	points := r.curve
	r.curve = nil
	for _, point := range points {
		r.addPoint(point)
	}
}

func (r *progressReader) getInterval(step float64) float64 {
	if r.resolution == 0 {
		return step
	}
	return math.Floor(step / r.resolution)
}

// report passes the latest progress to reporter. It also shows that the step has not stalled, since only a command's own
// timeout limits the time between its reports.
func (r *progressReader) report(reporter executor.Reporter) {
	toCount := func(value float64) int { return int(min(max(value, 0), math.MaxInt32)) }
	stepsPerSecond := 0.0
	if elapsed := r.lastTime.Sub(r.firstTime); elapsed >= pollInterval/2 && r.total >= 1 {
		stepsPerSecond = float64(max(0, toCount(r.step)-toCount(r.firstStep))) / elapsed.Seconds()
	}
	reporter.ReportProgress(toCount(min(r.step, r.total)), toCount(r.total), r.loss, stepsPerSecond)
}
