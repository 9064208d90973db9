package starter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

func TestPrepare_RejectsUnusableFiles(t *testing.T) {
	client, status, _ := openFixtureStudy(t)
	Must(client.Tag(t.Context(), status.Results().Trials[0].ID, "best", false /* move */))
	directory := t.TempDir()
	weightsPath := filepath.Join(directory, "weights.safetensors")
	require.NoError(t, os.WriteFile(weightsPath, []byte("not a tensor file"), 0o600))
	// The fixture's model takes 8 features, and an MNIST image has 784.
	for method, expectedMessage := range map[string]string{
		"metric: resnet18, weights: weights.safetensors": weightsPath + ": ",
		"metric: encoder, encoder: best":                 "best: the encoder takes rows of width 8, and the study's have 784",
	} {
		text := "dataset: mnist\nmethods: [{model: irae, " + method + "}]"
		study := Must(config.ParseStudy(filepath.Join(directory, "s.yaml"), []byte(text)))
		_, err := client.Prepare(t.Context(), study)
		assert.ErrorContains(t, err, expectedMessage)
		assert.ErrorAs(t, err, new(config.InputError))
	}
}

func TestValidateMemory_RejectsOnlyUnfinishedLocalJobs(t *testing.T) {
	client, status, _ := openFixtureStudy(t)
	plan := status.Plan
	exabyte := catalog.Cost{Memory: 1e18}
	client.RunsLocally = true
	plan.Jobs[plan.Trials[0].Job].Cost = exabyte
	require.NoError(t, client.validateMemory(t.Context(), plan), "the job is finished")

	fit := step.Step{Kind: catalog.FitKind}
	plan.Jobs = append(plan.Jobs, step.Job{Key: fit.Key(), Steps: []step.Step{fit}, Cost: exabyte})
	var memoryErr *MemoryError
	require.ErrorAs(t, client.validateMemory(t.Context(), plan), &memoryErr)
	assert.Equal(t, len(plan.Jobs)-1, memoryErr.JobIndex)
	assert.ErrorAs(t, memoryErr, new(config.InputError))

	client.RunsLocally = false
	assert.NoError(t, client.validateMemory(t.Context(), plan), "the workers are remote")
}
