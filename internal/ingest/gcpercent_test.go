package ingest

import (
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func readGCPercent() int {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64())
}

func TestLowerGCPercent_RestoresAfterOverlappingReaders(t *testing.T) {
	const originalPercent = 130
	processPercent := debug.SetGCPercent(originalPercent)
	defer debug.SetGCPercent(processPercent)
	restoreFirst := lowerGCPercent()
	restoreSecond := lowerGCPercent()
	restoreFirst()
	const study = "dataset: {path: ../../examples/data/wine.csv, label: cultivar, id: sample}\nmethods: [{model: pca}]"
	spec := Must(config.ParseStudy("s.yaml", []byte(study))).Dataset
	Must(ReadCustomDataset(t.Context(), spec)) // A third reader, which starts and ends.
	assert.Equal(t, parsingGCPercent, readGCPercent(), "while the second reader is active")
	restoreSecond()
	assert.Equal(t, originalPercent, readGCPercent())
}
