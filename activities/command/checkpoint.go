package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// A file is stored every minCheckpointInterval, unless that would take over 1/checkpointIntervalFactor of the time. The estimate
// is the time of the last write, or that at assumedBytesPerMicrosecond if it is longer.
const minCheckpointInterval, checkpointIntervalFactor, assumedBytesPerMicrosecond = 2 * time.Second, 50, 100

const irregularFileWarning = "its checkpoint is not a regular file, so it is not stored; put a directory in an archive"

// checkpointStore moves a program's checkpoint file to and from the store.
//
// A program should replace the file by renaming another. If it writes the file in place, checkpointStore skips the versions
// that it can tell are incomplete.
type checkpointStore struct {
	step     *executor.StepContext
	path     string
	progress *progressReader
	// isRestored is set if the program started with a checkpoint.
	isRestored bool
	// stepNumber is that of the last checkpoint; see step.CheckpointsPerBudgetUnit.
	stepNumber int
	// storedFile describes the version of the file that the store has, or is nil. That version was opened at storeTime, and
	// took storeDuration to store.
	storedFile    os.FileInfo
	storeTime     time.Time
	storeDuration time.Duration
	// warningOnce logs irregularFileWarning.
	warningOnce sync.Once

	// mu guards the result of observeBeforeSignal: a description of the file, or nil, and whether that was open for writing.
	mu              sync.Mutex
	observedFile    os.FileInfo
	wasBeingWritten bool
}

// restore writes the latest checkpoint of the step's trajectory, if any, to path.
func (c *checkpointStore) restore(ctx context.Context) error {
	target := c.step.Job.GetCheckpointTarget()
	checkpoint, err := c.step.LoadCheckpointFile(ctx, target, c.path)
	c.isRestored = checkpoint.Target > 0
	c.stepNumber = max(checkpoint.Step, target-step.CheckpointsPerBudgetUnit)
	c.progress.restoreCurve(checkpoint.Curve, checkpoint.CurveResolution)
	c.storedFile, _ = os.Stat(c.path)
	c.storeTime = time.Now()
	return err
}

func isSameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// saveIfDue stores a new version of the file once the checkpoint interval has passed since the last one, or sooner if that is cheap.
func (c *checkpointStore) saveIfDue(ctx context.Context) error {
	info, err := os.Stat(c.path)
	if err != nil {
		return nil
	}
	expectedDuration := max(c.storeDuration, time.Duration(info.Size()/assumedBytesPerMicrosecond)*time.Microsecond)
	interval := min(c.step.CheckpointInterval, max(minCheckpointInterval, checkpointIntervalFactor*expectedDuration))
	if time.Since(c.storeTime)+pollInterval < interval {
		return nil
	}
	return c.saveIntermediate(ctx)
}

// observeBeforeSignal records the state of the file for saveAfterSignal. It is safe for concurrent use. Before SIGKILL it
// records only a write in progress, since a file that is closed by then may have lost its writer to SIGTERM.
func (c *checkpointStore) observeBeforeSignal(signal syscall.Signal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, info := c.openFile()
	if file == nil {
		return
	}
	defer file.Close()
	if isBeingWritten := c.isBeingWritten(file); isBeingWritten || signal != syscall.SIGKILL {
		c.observedFile, c.wasBeingWritten = info, isBeingWritten
	}
}

// saveAfterSignal stores the file of a program that was stopped, unless the signal may have interrupted a write in place.
func (c *checkpointStore) saveAfterSignal(ctx context.Context, hasExitedCleanly bool) error {
	info, _ := os.Stat(c.path)
	isWrittenInPlace := os.SameFile(info, c.observedFile) && (c.wasBeingWritten || !isSameVersion(info, c.observedFile))
	if isWrittenInPlace && !hasExitedCleanly {
		return nil
	}
	return c.saveIntermediate(ctx)
}

func (c *checkpointStore) saveIntermediate(ctx context.Context) error {
	file, info := c.openFile()
	if file == nil {
		return nil
	}
	defer file.Close()
	if isSameVersion(info, c.storedFile) || c.isBeingWritten(file) {
		return nil
	}
	return c.save(ctx, file, info, min(c.stepNumber+1, c.step.Job.GetCheckpointTarget()-1))
}

// isBeingWritten is isOpenForWriting, except on a file system such as NFS, where that holds for every file.
func (c *checkpointStore) isBeingWritten(file *os.File) bool {
	if !isOpenForWriting(file) {
		return false
	}
	closedFile, err := os.Open(filepath.Join(filepath.Dir(c.path), catalog.CommandParamsFile))
	if err != nil {
		return true
	}
	defer closedFile.Close()
	return !isOpenForWriting(closedFile)
}

// saveFinal stores the file of a program that has finished, from which a later rung of successive halving resumes.
func (c *checkpointStore) saveFinal(ctx context.Context) error {
	file, info := c.openFile()
	if file == nil {
		if _, err := os.Lstat(c.path); err == nil {
			c.step.AddResultWarnings(irregularFileWarning)
		}
		return nil
	}
	defer file.Close()
	return c.save(ctx, file, info, c.step.Job.GetCheckpointTarget())
}

// openFile returns the checkpoint file, or nil if there is no regular file at path.
func (c *checkpointStore) openFile() (*os.File, os.FileInfo) {
	file, err := os.OpenFile(c.path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Opening a named pipe would otherwise block.
	if err != nil {
		return nil, nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		c.warningOnce.Do(func() { c.step.Log.Warn(irregularFileWarning) })
		file.Close()
		return nil, nil
	}
	return file, info
}

// save stores file, which info describes, under stepNumber. It stores nothing if the file changes meanwhile.
func (c *checkpointStore) save(ctx context.Context, file *os.File, info os.FileInfo, stepNumber int) error {
	openTime := time.Now()
	c.progress.readNewLines() // The curve must cover all that the checkpoint does.
	checkpoint := artifacts.Checkpoint{
		Step: stepNumber, Target: c.step.Job.GetCheckpointTarget(), Curve: c.progress.curve, CurveResolution: c.progress.resolution,
	}
	err := c.step.SaveCheckpointFile(ctx, checkpoint, file, info.Size())
	if errors.Is(err, artifacts.ErrSourceChanged) {
		return nil
	}
	c.stepNumber, c.storedFile, c.storeTime = stepNumber, info, openTime
	c.storeDuration = time.Since(openTime)
	return err
}
