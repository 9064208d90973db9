package command

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestOutputLog_KeepsStartAndEndForAnyWriteSizes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const secret = "secret-value"
	for _, size := range []int{0, 100, logHeadBytes + 1, logHeadBytes + logTailBytes, 3 * logTailBytes, 5 * logTailBytes} {
		var output []byte
		for line := 0; len(output) < size; line++ {
			output = fmt.Appendf(output, "%d %s\n", line, secret)
		}
		log := &outputLog{secrets: []string{secret}}
		for rest := output; len(rest) > 0; {
			count := Must(log.Write(rest[:min(len(rest), 1+rng.IntN(100_000))]))
			rest = rest[count:]
		}
		snapshot := log.takeSnapshot()
		assert.EqualValues(t, len(output), snapshot.Size)
		assert.Equal(t, min(len(output), logHeadBytes+logTailBytes), len(snapshot.Head)+len(snapshot.Tail))
		// Only a secret that the omitted part cuts in two can stay partly visible.
		expected := bytes.ReplaceAll(output, []byte(secret), []byte("************"))
		assert.True(t, bytes.HasPrefix(expected, snapshot.Head[:max(0, len(snapshot.Head)-len(secret))]), size)
		assert.True(t, bytes.HasSuffix(expected, snapshot.Tail[min(len(snapshot.Tail), len(secret)):]), size)
		assert.False(t, bytes.Contains(append(snapshot.Head, snapshot.Tail...), []byte(secret)), size)
	}
}

func TestProgressReader_CurveDoesNotDependOnResumes(t *testing.T) {
	const stepCount = 3 * maxCurvePoints
	addSteps := func(reader *progressReader, first, last int) {
		for step := first; step <= last; step++ {
			reader.parseLine(fmt.Appendf(nil, `{"step": %d, "loss": %d}`, step, -step))
		}
	}
	expected := newProgressReader("")
	addSteps(expected, 1, stepCount)
	require.LessOrEqual(t, len(expected.curve), maxCurvePoints)
	require.Greater(t, len(expected.curve), maxCurvePoints/4)
	assert.Equal(t, [2]float64{stepCount, -stepCount}, expected.curve[len(expected.curve)-1])

	rng := rand.New(rand.NewPCG(3, 4))
	for range 5 {
		checkpointStep := rng.IntN(stepCount - 100)
		killed, resumed := newProgressReader(""), newProgressReader("")
		addSteps(killed, 1, checkpointStep+rng.IntN(100))
		resumed.restoreCurve(killed.curve, killed.resolution)
		addSteps(resumed, checkpointStep+1, stepCount)
		assert.Equal(t, expected.curve, resumed.curve, "a checkpoint at step %d", checkpointStep)
	}
}

func TestProgressReader_WaitsForCompleteLines(t *testing.T) {
	reader := newProgressReader(filepath.Join(t.TempDir(), "progress.jsonl"))
	text := "{\"step\": 1, \"total\": 9, \"loss\": 3, \"note\": \"NaN\"}\r\n\nnot JSON\n{\"step\": 2, \"loss\": NaN}\n{\"loss\": 1}"
	for size := range len(text) + 1 {
		require.NoError(t, os.WriteFile(reader.path, []byte(text[:size]), 0o600))
		reader.readNewLines()
	}
	assert.Len(t, reader.curve, 1)
	reader.readRemainingLines()
	assert.Equal(t, [][2]float64{{1, 3}, {3, 1}}, reader.curve)
	assert.Equal(t, 9.0, reader.total)
	assert.Equal(t, 1, reader.invalidLineCount)
}

func TestSelectVisibleDevice_CountsWithinTheWorkersList(t *testing.T) {
	t.Setenv(visibleDevicesVariable, "")
	assert.Equal(t, "0", selectVisibleDevice(""))
	assert.Contains(t, Environment{}.build("/work", "cuda:2", 1), "CUDA_VISIBLE_DEVICES=2")
	t.Setenv(visibleDevicesVariable, "5, GPU-abc")
	assert.Equal(t, "5", selectVisibleDevice(""))
	assert.Equal(t, "GPU-abc", selectVisibleDevice("1"))
}

func TestRemoveAbandonedDirectories_KeepsThoseInUse(t *testing.T) {
	e := &Executor{Directory: t.TempDir()}
	inUse, abandoned := Must(createWorkDirectory(e.Directory)), Must(createWorkDirectory(e.Directory))
	defer inUse.remove()
	require.NoError(t, abandoned.lock.Close())
	for _, directory := range []workDirectory{inUse, abandoned} {
		require.NoError(t, os.Chtimes(directory.path, time.Time{}, time.Now().Add(-2*minAbandonedAge)))
	}
	e.RemoveAbandonedDirectories()
	assert.DirExists(t, inUse.path)
	assert.NoDirExists(t, abandoned.path)
}

func TestReadScores_AcceptsWhatOtherLanguagesWrite(t *testing.T) {
	const plain = `{"validation": {"nan": 0.25}, "test": {"nan": null}}`
	path := filepath.Join(t.TempDir(), scoresFile)
	for _, text := range []string{
		plain, "\uFEFF" + plain + "\r\n", Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		`{"validation": {"nan": [0.25]}, "test": {"nan": ["NA"]}}`,
		`{"validation": {"nan": 2.5e-1}, "test": {"nan": -Inf}, "train": {"nan": 1}}`,
		`{"validation": {"nan": 0.25}, "test": {"nan": nan}}`,
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		scores, err := readScores(path)
		require.NoError(t, err, text)
		assert.Equal(t, map[string]*float64{"validation.nan": new(0.25), "test.nan": nil}, scores, text)
	}
	for _, value := range []string{"[1, 2]", `"0,25"`, "true", "[]", "1e999"} {
		require.NoError(t, os.WriteFile(path, []byte(`{"test": {"loss": `+value+"}}"), 0o600))
		_, err := readScores(path)
		assert.ErrorContains(t, err, "must be a number", value)
	}
}
