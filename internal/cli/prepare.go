package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/pretrained"
	"github.com/isosweep/isosweep/starter"
)

// prepareStudy calls starter.Client.Prepare with this process's settings, and prints its warnings.
func (a *app) prepareStudy(ctx context.Context, c *starter.Client, study *config.Study) (*starter.Prepared, error) {
	c.FetchHubFile = a.fetchHubFile
	c.RunsLocally = a.usesEmbeddedServer()
	prepared, err := c.Prepare(ctx, study)
	if prepared != nil {
		a.printWarnings(prepared.Warnings)
	}
	if memoryErr, ok := errors.AsType[*starter.MemoryError](err); ok { // A label identifies the job better than its ID.
		labels := report.ListJobLabels(prepared.Plan, memoryErr.Status.Results().Trials)
		return nil, fmt.Errorf("%s: %w", labels[memoryErr.JobIndex], memoryErr.Cause)
	}
	return prepared, err
}

// fetchHubFile implements starter.HubFetcher. It retries until the downloader gives up with datasets.ErrUnavailable.
func (a *app) fetchHubFile(ctx context.Context, file catalog.HubFile) ([]byte, error) {
	a.console.printf("Downloading %s to identify it by its contents.", file)
	hub := pretrained.Hub{
		Endpoint: a.settings.HubEndpoint, Token: string(a.settings.HubToken),
		Downloader: &datasets.Downloader{Directory: a.settings.DownloadDirectory},
	}
	for range wait.Backoff(ctx, 200*time.Millisecond, 5*time.Second) {
		data, err := hub.Fetch(ctx, file.Repository, file.Revision, file.Name)
		if err == nil || errors.Is(err, datasets.ErrUnavailable) {
			return data, err
		}
	}
	return nil, ctx.Err()
}
