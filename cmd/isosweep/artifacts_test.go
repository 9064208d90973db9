package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// runArtifactsJSON runs "isosweep artifacts ARGS --json", requires exitCode and decodes the single JSON document.
func runArtifactsJSON[T any](env *testEnv, exitCode int, args string) (document T) {
	env.t.Helper()
	p := env.startCommand(strings.Fields("artifacts " + args + " --json")...).waitForExit(exitCode)
	require.NoError(env.t, json.Unmarshal([]byte(p.stdout.String()), &document))
	return document
}

func (env *testEnv) runArtifacts(args string) string {
	env.t.Helper()
	return env.runCommand(strings.Fields("artifacts " + args)...)
}

// listLineageKinds returns the sorted, distinct step kinds of the ancestors and of the descendants of an artifact.
func (env *testEnv) listLineageKinds(args string) (ancestorKinds, descendantKinds []string) {
	listKinds := func(relatives []inventory.Artifact) (kinds []string) {
		for _, artifact := range relatives {
			kinds = append(kinds, artifact.Kind)
		}
		slices.Sort(kinds)
		return slices.Compact(kinds)
	}
	lineage := runArtifactsJSON[struct{ Up, Down []inventory.Artifact }](env, exitSuccess, "lineage "+args)
	return listKinds(lineage.Up), listKinds(lineage.Down)
}

// Alice trains two feature networks and an IRAE. Bob uses them as encoder metrics, and then removes Alice's study.
func TestEncoderMetric_ReusesNetworksOfAnotherStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	table := "a,b,c,d,kind\n"
	rng := random.Stream(0, "table", 0)
	for row := range 100 { // A study splits them into 72 training, 8 validation and 20 test rows.
		label := row % 2
		a := 500 + 100*rng.NormFloat64()
		b := rng.Float64() + float64(label)
		table += fmt.Sprintf("%g,%g,%g,%g,%d\n", a, b, rng.Float64(), rng.Float64(), label)
	}
	env.writeFile("rows.csv", table)
	formatStudy := func(datasetKey string, methods ...string) string {
		return fmt.Sprintf("dataset: {path: rows.csv, label: kind, %s}\nnetwork: {widths: [4]}\ntrain: {epochs: 1}\nmethods: [%s]",
			datasetKey, strings.Join(methods, ", "))
	}

	env.configure("OWNER", "alice")
	source := env.runStudy("source", formatStudy("scale: standard",
		"{model: irae, metric: simclr, simclr: {epochs: 1}}",
		"{model: irae, metric: classifier, classifier: {widths: [4]}}")).parseResults()
	simclrBaseline, classifierBaseline := source.Baselines[0], source.Baselines[1]
	exportedTrial, unusedTrial := source.Trials[0], source.Trials[1]
	simclrKey := env.readManifests("simclr")[0].Key
	assert.Equal(t, simclrKey[:shortIDLength], simclrBaseline.Network, "the network's ID")
	assert.Contains(t, env.runArtifacts("tag "+simclrBaseline.ID+" views"), "views refers to")
	env.runCommand("export", exportedTrial.ID, "--out", "encoder")
	env.assertRejected("export views --out unused", "is a feature network")

	// The study "same" has the source's split with another scaling. The study "other" has another split.
	env.configure("OWNER", "bob")
	featureNetworkMethod := "{model: irae, metric: encoder, encoder: [views, " + classifierBaseline.ID + "]}"
	sameSplitTrials := env.runStudy("same", formatStudy("scale: minmax", featureNetworkMethod)).parseTrials()
	simclrTrial, classifierTrial := sameSplitTrials[0], sameSplitTrials[1]
	otherSplitStudy := formatStudy("seed: 1", "{model: irae, metric: encoder, encoder: encoder/model.safetensors}")
	otherSplitTrial := env.runStudy("other", otherSplitStudy).parseTrials()[0]

	t.Run("the same split leaks no rows", func(t *testing.T) {
		assert.Contains(t, fmt.Sprint(simclrTrial.Warnings), "trained on none of the rows")
		assertContainsAll(t, fmt.Sprint(classifierTrial.Warnings), "trained on none of the rows", "from labels")
	})
	env.runSubtest("another split reports the leaked rows", func(t *testing.T) {
		isEncoderTrainingRow := map[string]bool{}
		for _, row := range env.readCSVRows("encoder/rows.csv") {
			isEncoderTrainingRow[row["row"]] = row["split"] == "train"
		}
		env.runCommand("export", otherSplitTrial.ID, "--out", "other")
		leakCounts := map[string]int{}
		for _, row := range env.readCSVRows("other/rows.csv") {
			if isEncoderTrainingRow[row["row"]] {
				leakCounts[row["split"]]++
			}
		}
		assert.Contains(t, env.runCommand("results", "other"),
			fmt.Sprintf("trained on %d of the 8 validation rows and %d of the 20 test rows", leakCounts["validation"], leakCounts["test"]))
	})
	env.runSubtest("lineage crosses studies", func(t *testing.T) {
		ancestorKinds, descendantKinds := env.listLineageKinds("views")
		assert.Equal(t, []string{"data", "simclr"}, ancestorKinds)
		assert.Empty(t, descendantKinds)
		ancestorKinds, descendantKinds = env.listLineageKinds(simclrTrial.Digest[:8] + " --up")
		assert.Equal(t, []string{"data", "encoder", "simclr"}, ancestorKinds)
		assert.Empty(t, descendantKinds)
		assertContainsAll(t, env.runArtifacts("lineage "+simclrKey[:6]+" --down"), "Used by:", simclrTrial.ID, otherSplitTrial.ID)
	})
	env.runSubtest("show and ls describe the trials", func(t *testing.T) {
		assertContainsAll(t, env.runArtifacts("show "+simclrTrial.ID), "bob", simclrTrial.Digest, "test.acc5", "none of the rows")
		listing := runArtifactsJSON[struct{ Artifacts []any }](env, exitSuccess, "ls source --kind score")
		assert.Len(t, listing.Artifacts, 2, "trials of the source study")
	})
	env.runSubtest("removing another user's study or tag needs --force", func(*testing.T) {
		env.assertRejected("artifacts rm source", "alice submitted", "--force")
		env.assertRejected("artifacts tag --delete views", "belongs to alice", "--force")
	})
	env.runSubtest("the networks survive the removal of their study", func(t *testing.T) {
		env.runArtifacts("rm source --force")
		env.assertRejected("results source", `no study "source"`)
		type gcOutput struct{ Objects []artifacts.Object }
		dryRun := runArtifactsJSON[gcOutput](env, exitSuccess, "gc --dry-run")
		require.NotEmpty(t, dryRun.Objects)
		assert.Equal(t, dryRun, runArtifactsJSON[gcOutput](env, exitSuccess, "gc"), "objects that gc removed")
		assert.Empty(t, env.glob(getBlobPath(unusedTrial.Digest)), "model blob of the source study")
		assert.Contains(t, env.runArtifacts("verify"), "0 problems")
		assertContainsAll(t, env.runArtifacts("tag"), "views", "alice")

		const newMethod = "{model: irvae, metric: encoder, encoder: [views, encoder/model.safetensors]}"
		rerunTrials := env.runStudy("same", formatStudy("scale: minmax", featureNetworkMethod, newMethod)).parseTrials()
		require.Equal(t, "done done done done", joinStates(rerunTrials))
		assertSameResults(t, rerunTrials[:len(sameSplitTrials)], sameSplitTrials)
		// The last trial uses the exported encoder. gc removed exportedTrial, so the encoder's training rows are unknown.
		assert.Contains(t, fmt.Sprint(rerunTrials[len(rerunTrials)-1].Warnings), "may have seen")
	})
	env.runSubtest("a deleted tag is rejected", func(*testing.T) {
		env.runArtifacts("tag --delete views --force")
		env.assertRejected("run same.yaml", `"views" is neither a tag`)
	})
}

func TestArtifactsCopy_RoundTripsStudyThroughTeamStore(t *testing.T) {
	t.Parallel()
	minio := StartMinIO(t)
	laptop := newTestEnv(t)
	otherUser := newTestEnv(t)
	const study = shortTraining + "methods: [{model: irae, metric: invden}]"
	laptop.configure("OWNER", "author")
	expected := laptop.runStudy("s", study).parseTrials()
	laptop.runArtifacts("tag " + expected[0].ID + " best")
	laptop.assertRejected("artifacts copy s --to team", "set ISOSWEEP_STORE_ENDPOINT")
	laptop.assertRejected("artifacts copy s --to ./data", "is not a store")
	localVariables := slices.Clone(otherUser.variables)
	for _, env := range []*testEnv{laptop, otherUser} {
		env.configure("STORE_ENDPOINT", "http://"+minio.Address)
		env.variables = append(env.variables, "AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey)
	}

	// The first copy uploads every step's result, and the copy of the tag finds them all present.
	const resultCount = 4 // The data, gmm, fit and score steps.
	type copyOutput struct{ Copied starter.Transfer }
	assert.Equal(t, resultCount, runArtifactsJSON[copyOutput](laptop, exitSuccess, "copy s --to team").Copied.ResultCount)
	assert.Equal(t, starter.Transfer{PresentCount: resultCount},
		runArtifactsJSON[copyOutput](laptop, exitSuccess, "copy best --to team").Copied)
	assertContainsAll(t, otherUser.runArtifacts("ls best"), expected[0].ID, "author")

	// Every blob in the worker's cache is corrupt, and the longer run resumes from the copied checkpoint.
	otherUser.runStudy("first", shortTraining+"methods: [{model: irae, metric: invden, alpha: 1}]")
	cacheFiles := otherUser.glob("home/cache/*")
	for _, name := range cacheFiles {
		otherUser.corruptFile(name)
	}
	longerStudy := strings.Replace(study, "epochs: 3", "epochs: 5", 1)
	run := otherUser.runStudy("longer", longerStudy)
	assert.Contains(t, run.stderr.String(), "resumed")
	intactCacheFiles := slices.DeleteFunc(cacheFiles, func(name string) bool {
		return artifacts.Digest([]byte(otherUser.readFile(name))) != filepath.Base(name)
	})
	assert.Len(t, intactCacheFiles, 2, "the dataset and the mixture must be fetched again")

	// Copies to the local store keep their results, and replace a different study of the same name only with --force.
	otherUser.runArtifacts("copy longer --from team")
	otherUser.runArtifacts("copy s --to ./backup")
	otherUser.variables = localVariables
	assertSameResults(t, otherUser.readTrials("longer"), run.parseTrials())
	otherUser.runStudy("s", longerStudy)
	otherUser.assertRejected("artifacts copy s --from ./backup", "another study named", "--force")
	otherUser.runArtifacts("copy s --from ./backup --force")
	assertSameResults(t, otherUser.readTrials("s"), expected)

	// Another copy restores a deleted blob.
	require.NoError(t, os.Remove(otherUser.resolvePath(getBlobPath(expected[0].Digest))))
	problems := runArtifactsJSON[inventory.VerifyReport](otherUser, exitFailure, "verify").Problems
	require.Len(t, problems, 1)
	assert.Equal(t, []string{"study s"}, problems[0].Affects)
	otherUser.runArtifacts("copy s --from ./backup")
	otherUser.runArtifacts("verify")
}

func TestArtifactsRmAndGC_PreserveRunningStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	run := env.startStudy("s", longTraining+"methods: [{model: ae}]", "--checkpoint-interval=200ms").waitForProgress()
	WaitUntil(t, "a checkpoint", func() bool { return len(env.listCheckpoints()) > 0 })
	env.assertRejected("artifacts rm s --force", "is running", "cancel")
	assert.Contains(t, env.runArtifacts("gc"), "nothing to free")
	run.sendSignal(syscall.SIGINT)
	run.waitForExit(exitInterrupted)
	env.runArtifacts("copy s --to ./backup/store")
	assert.Contains(t, env.runCommand("status", "--home", "backup"), "cancelled")
	env.runArtifacts("rm s")
	assert.Contains(t, env.runArtifacts("gc"), "checkpoint")
	for _, directory := range []string{"blobs", "manifests", "checkpoints"} {
		assert.Empty(t, env.glob("home/store/"+directory+"/*"))
	}
}
