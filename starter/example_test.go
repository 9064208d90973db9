package starter_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/starter"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Planning and recording a study need only a store.
func ExampleClient_Submit() {
	ctx := context.Background()
	directory := must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(directory)
	c := &starter.Client{Store: must(artifacts.Open(ctx, must(artifacts.OpenDir(directory))))}

	study := must(config.ParseStudy("wine.yaml", []byte(`
dataset: {path: ../examples/data/wine.csv, label: cultivar, id: sample}
methods: [{model: pca}, {model: irae, alpha: [0.1, 1]}]`)))
	run := must(c.Submit(ctx, must(c.Prepare(ctx, study))))

	results := must(run.Status(ctx)).Results()
	fmt.Println(results.Dataset.Rows, "training rows")
	for _, trial := range results.Trials {
		fmt.Println(trial.Method(), trial.Params, trial.State)
	}
	// Output:
	// 128 training rows
	// pca map[] pending
	// irae identity map[alpha:0.1] pending
	// irae identity map[alpha:1] pending
}

// Results are read from the store alone.
func ExampleClient_Open() {
	ctx := context.Background()
	directory := must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(directory)
	if err := os.CopyFS(directory, os.DirFS("../cmd/isosweep/testdata/format1/store")); err != nil {
		log.Fatal(err)
	}
	c := &starter.Client{Store: must(artifacts.Open(ctx, must(artifacts.OpenDir(directory))))}

	for _, trial := range must(must(c.Open(ctx, "old")).Status(ctx)).Results().Trials {
		fmt.Println(trial.Method(), trial.State, trial.Steps)
	}
	// Output:
	// ae done 15
	// irae invden done 15
}

// Running a study also requires a Temporal server, and an "isosweep worker" that uses the same store.
func ExampleRun_Wait() {
	ctx := context.Background()
	c := &starter.Client{
		Store:    must(artifacts.Open(ctx, must(artifacts.OpenDir(filepath.Join(os.Getenv("ISOSWEEP_HOME"), "store"))))),
		Temporal: must(client.Dial(client.Options{HostPort: os.Getenv("ISOSWEEP_TEMPORAL_ADDRESS")})),
	}
	defer c.Temporal.Close()

	run := must(c.Submit(ctx, must(c.Prepare(ctx, must(config.LoadStudy("study.yaml"))))))
	if err := run.Start(ctx); err != nil {
		log.Fatal(err)
	}
	status := must(run.Wait(ctx, func(s starter.Status) { fmt.Println(s.Count()) }))
	for _, trial := range status.Results().Trials {
		fmt.Println(trial.ID, trial.Selected, trial.Test["acc5"])
	}
}
