package command

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
)

const (
	// A log keeps this many bytes from the start and from the end of the output.
	logHeadBytes, logTailBytes = 256 << 10, 768 << 10
	// The time between two writes of a growing log rises from minLogInterval to maxLogInterval as the program runs.
	minLogInterval, maxLogInterval = time.Second, 10 * time.Second
	// A failure's message has up to this many lines, each of up to this many characters.
	failureLineCount, failureLineLength = 10, 300
)

// outputLog collects what a program prints, in bounded memory, and writes it to the store. It implements io.Writer.
type outputLog struct {
	secrets []string
	// startSize is the size of the output of earlier attempts, and storedSize is the size when the log was last stored.
	startSize, storedSize int64
	startTime, storeTime  time.Time

	mu sync.Mutex
	// log's Tail can have up to twice logTailBytes.
	log artifacts.Log
}

// loadOutputLog returns a log that continues the stored one of the step's trajectory.
func loadOutputLog(ctx context.Context, step *executor.StepContext, secrets []string) (*outputLog, error) {
	log, err := step.Store.GetLog(ctx, step.Trajectory())
	return &outputLog{
		secrets: secrets, startSize: log.Size, storedSize: log.Size, startTime: time.Now(), log: log,
	}, executor.WrapStoreError(err)
}

func (l *outputLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	headCount := min(len(data), max(0, logHeadBytes-len(l.log.Head)))
	l.log.Head = append(l.log.Head, data[:headCount]...)
	l.log.Tail = append(l.log.Tail, data[headCount:]...)
	if len(l.log.Tail) > 2*logTailBytes {
		l.log.Tail = slices.Delete(l.log.Tail, 0, len(l.log.Tail)-logTailBytes)
	}
	l.log.Size += int64(len(data))
	return len(data), nil
}

// takeSnapshot returns a copy of the log in which asterisks replace each secret.
func (l *outputLog) takeSnapshot() artifacts.Log {
	l.mu.Lock()
	text := slices.Concat(l.log.Head, l.log.Tail)
	headCount, size := len(l.log.Head), l.log.Size
	l.mu.Unlock()
	for _, secret := range l.secrets {
		text = bytes.ReplaceAll(text, []byte(secret), bytes.Repeat([]byte{'*'}, len(secret)))
	}
	return artifacts.Log{Head: text[:headCount], Tail: text[max(headCount, len(text)-logTailBytes):], Size: size}
}

// storeIfDue stores the log of a running program. It ignores an error, since a later call stores the same output.
func (l *outputLog) storeIfDue(ctx context.Context, step *executor.StepContext) {
	if time.Since(l.storeTime) < min(max(time.Since(l.startTime)/10, minLogInterval), maxLogInterval) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxLogInterval)
	defer cancel()
	_ = l.storeIfChanged(ctx, step)
	l.storeTime = time.Now()
}

// store stores the log of a program that has ended, and waits for the store if necessary.
func (l *outputLog) store(ctx context.Context, step *executor.StepContext) error {
	return step.WriteToStore(ctx, func(ctx context.Context) error { return l.storeIfChanged(ctx, step) })
}

func (l *outputLog) storeIfChanged(ctx context.Context, step *executor.StepContext) error {
	log := l.takeSnapshot()
	if log.Size == l.storedSize {
		return nil
	}
	if err := step.Store.PutLog(ctx, step.Trajectory(), log); err != nil {
		return err
	}
	l.storedSize = log.Size
	return nil
}

// formatLastLines returns, indented, the last lines of this attempt's output, or "" if it printed nothing.
func (l *outputLog) formatLastLines() string {
	log := l.takeSnapshot()
	text := slices.Concat(log.Head, log.Tail)
	text = text[len(text)-int(min(log.Size-l.startSize, logTailBytes)):]
	// A progress bar starts each of its updates with a carriage return.
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-failureLineCount):]
	for i, line := range lines {
		characters := []rune(line) // This also replaces bytes that are not UTF-8, which Temporal would reject.
		lines[i] = "    " + string(characters[:min(len(characters), failureLineLength)])
	}
	return strings.Join(lines, "\n")
}
