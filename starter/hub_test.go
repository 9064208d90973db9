package starter

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/inventory"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// newHubClient returns a client on an empty store, whose hub serves *content for every file, or is unreachable if *content is "".
func newHubClient(t *testing.T, content *string) *Client {
	store := Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(t.TempDir()))))
	return &Client{Store: store, FetchHubFile: func(context.Context, catalog.HubFile) ([]byte, error) {
		if *content == "" {
			return nil, errors.New("the hub is unreachable")
		}
		return []byte(*content), nil
	}}
}

// submitWeightsStudy submits a study with one pretrained method, and returns its weights step.
func submitWeightsStudy(t *testing.T, client *Client, method, search string) step.Step {
	t.Helper()
	path := filepath.Join(t.TempDir(), "study.yaml")
	require.NoError(t, os.WriteFile(path, []byte("dataset: mnist\nmethods: [{model: irae, "+method+"}]\n"+search), 0o600))
	prepared, err := client.Prepare(t.Context(), Must(config.LoadStudy(path)))
	require.NotNil(t, prepared, "%v", err)
	if len(prepared.Files) > 0 { // The fake hub's few bytes fail validation, which does not affect the plan.
		require.ErrorContains(t, err, "not a safetensors file")
	} else {
		require.NoError(t, err)
	}
	Must(client.Submit(t.Context(), prepared))
	assert.Empty(t, Must(inventory.Verify(t.Context(), client.Store, "" /* whole store */, false /* discard */)).Problems)
	for _, job := range prepared.Plan.Jobs {
		if job.FirstStep().Kind == "weights" {
			return job.FirstStep()
		}
	}
	t.Fatal("the plan has no weights step")
	return step.Step{}
}

func TestPrepare_KeysMovableHubReferenceByContents(t *testing.T) {
	for method, search := range map[string]string{
		"metric: resnet18, weights: 'hf:team/net'":                           "",
		"metric: resnet18, weights: 'hf:team/net@v1', alpha: {log: [1, 10]}": "search: {strategy: tpe, trials: 30}",
	} {
		content := "first"
		client := newHubClient(t, &content)
		first := submitWeightsStudy(t, client, method, search)
		content = "second"
		inOtherStore := submitWeightsStudy(t, newHubClient(t, &content), method, search)
		assert.NotEqual(t, first.Key(), inOtherStore.Key(), "%s: different weights need different keys", method)
		content = "" // The hub is now unreachable.
		resubmitted := submitWeightsStudy(t, client, method, search)
		assert.Equal(t, first.Key(), resubmitted.Key(), "%s: a second submission reuses the weights", method)
	}
}

func TestPrepare_NeedsNoHubForPinnedWeights(t *testing.T) {
	const noSearch = ""
	client := newHubClient(t, new(""))
	for _, metric := range []string{"resnet18", "resnet34", "resnet50", "vgg16"} {
		weights := submitWeightsStudy(t, client, "metric: "+metric, noSearch)
		pinned, found := catalog.LookupDefaultWeights(weights.Files[catalog.WeightsParam])
		assert.True(t, found, "%s has the step %s, expected a pinned digest", metric, weights.JSON())
		assert.Contains(t, pinned.Repository, metric)
	}
	// A full commit hash cannot move, so a worker downloads the file.
	reference := "hf:team/net@" + strings.Repeat("a", 40) + "/model.safetensors"
	weights := submitWeightsStudy(t, client, "metric: resnet18, weights: '"+reference+"'", noSearch)
	assert.Equal(t, reference, weights.Params[catalog.WeightsParam])
	assert.Empty(t, weights.Files)
}
