package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

var (
	chaosSeed       = flag.Int("seed", 1, "random seed of the faults in TestChaos")
	chaosFaultCount = flag.Int("faults", 0, "number of faults that TestChaos injects (default: one of each kind)")
)

// chaosCommands defines a model that saves checkpoints, and a score. A JSON string is also valid YAML.
var chaosCommands = fmt.Sprintf(`models:
  count: {command: [sh, -c, %s], params: {x: 1, steps: 9}, budget: steps}
scores:
  checksum: {command: [sh, -c, %s]}
`,
	Must(json.Marshal("DELAY=0.1\n"+countingScript+copyRowsScript)),
	Must(json.Marshal(`echo "{\"test\": {\"checksum\": $(cksum <inputs/test.npy | cut -d ' ' -f 1)}}" >outputs/scores.json`)))

// formatChaosStudy returns the study file with the given index. Studies 2k and 2k+1 share their dataset, and some share trials.
func formatChaosStudy(index int) string {
	prefix := fmt.Sprintf("dataset: {name: mnist, path: data, seed: %d}\n", index/2) +
		"network: {widths: [8], activation: silu}\ntrain: {epochs: 9, batch: 50, lr: 0.01}\n"
	methodVariants := []string{
		chaosCommands + "methods: [{model: count, latent: 8, x: [1, 2, 3]}, {model: pca, input: {model: count}}]\nsearch: halving",
		"methods: [{model: irae, metric: invden, alpha: [0.01, 0.1]}, {model: vae}, {model: isomap}, {model: pca}]",
		"methods: [{model: irae, metric: invden, alpha: [0.01, 0.1, 1], epsilon: [0.1, 1]}]\nsearch: {strategy: halving, rungs: 2}",
		"methods: [{model: irae, metric: simclr, simclr: {epochs: 1, batch: 50}}, {model: ae, latent: [2, 4]}, {model: lle}]",
	}
	return prefix + selectElement(methodVariants, index)
}

// TestChaos runs studies on a cluster while it injects faults. Their results must equal the results of fault-free runs.
func TestChaos(t *testing.T) {
	t.Parallel()
	cluster := newChaosCluster(t)
	startTime := time.Now()
	faults := generateFaults(*chaosSeed, *chaosFaultCount)
	faultCounts := map[string]int{}
	maxFaultCount := 2 * len(faults)
	for i := 0; i < len(faults); i++ { // A fault that finds no target is appended to faults.
		fault := faults[i]
		write := cluster.blockWrite(fault.writePrefix, fault.afterCommit)
		event := fmt.Sprintf("%s, fault %d: %s for %v, while %s", time.Now().Format("15:04:05.000"), i+1, fault.name,
			fault.duration.Round(time.Millisecond), write)
		Must(fmt.Fprintln(cluster.logs.faults, event))
		if *chaosFaultCount > 0 {
			t.Log(event)
		}
		cluster.missedTarget = false
		fault.inject(cluster, fault, write)
		write.release()
		if cluster.missedTarget {
			faults = append(faults, fault)
			require.LessOrEqual(t, len(faults), maxFaultCount, "fault %q repeatedly found no target", fault.name)
		} else {
			faultCounts[fault.name]++
		}
		time.Sleep(fault.delayAfter)
	}
	cluster.drain()
	t.Logf("seed %d, %.0f s, %d studies; faults: %v; commands that failed because of a fault: %v", *chaosSeed,
		time.Since(startTime).Seconds(), len(cluster.studies), faultCounts, cluster.expectedFailureCounts)

	faultFreeEnv := newTestEnv(t)
	for _, study := range cluster.studies {
		expected := faultFreeEnv.runStudy(study.name, study.content).parseTrials()
		assertSameTrials(t, study.name+" under faults", study.client.parseTrials(), expected)
		if !study.removed {
			assertSameTrials(t, study.name+" before it is run again", cluster.readStoredTrials(study), expected)
		}
		assertSameTrials(t, study.name+" run again", cluster.clientHost.runStudy(study.name, study.content).parseTrials(), expected)
	}
	cluster.clientHost.runCommand("artifacts", "gc") // Unreferenced blobs that a fault corrupted are never rebuilt.
	cluster.clientHost.runCommand("artifacts", "verify")
	cluster.assertManifestsMatch(faultFreeEnv)
	cluster.assertLogsConsistent()
	cluster.assertMisconfiguredWorkersIdle()
	cluster.logs.completed = true
}

// readStoredTrials returns the results of a study without running it. If a fault corrupted or deleted the study's plan,
// it returns the trials that the study's client printed.
func (cluster *chaosCluster) readStoredTrials(study *submittedStudy) []starter.Trial {
	p := cluster.clientHost.startCommand("results", study.name, "--json")
	<-p.exited
	if p.cmd.ProcessState.ExitCode() != 0 && missingBlobPattern.MatchString(p.stderr.String()) {
		return study.client.parseTrials()
	}
	return p.waitForExit(exitSuccess).parseTrials()
}

func assertSameTrials(t *testing.T, description string, actual, expected []starter.Trial) {
	t.Helper()
	if !slices.EqualFunc(actual, expected, func(a, b starter.Trial) bool {
		isFinished := b.State == starter.Done && b.Digest != "" || b.State == starter.Pruned
		return isFinished && a.State == b.State && a.ID == b.ID && a.Digest == b.Digest && a.Steps == b.Steps &&
			a.Selected == b.Selected && maps.Equal(a.Validation, b.Validation) && maps.Equal(a.Test, b.Test)
	}) {
		t.Errorf("%s:\nactual   %+v\nexpected %+v", description, actual, expected)
	}
}

// assertManifestsMatch compares the inputs and outputs of every manifest, including shared steps and replaced
// generations, with the manifest that has the same key in faultFreeEnv.
func (cluster *chaosCluster) assertManifestsMatch(faultFreeEnv *testEnv) {
	parseManifest := func(text string) artifacts.Manifest {
		var record struct{ Body artifacts.Manifest }
		require.NoError(cluster.t, json.Unmarshal([]byte(text), &record))
		return record.Body
	}
	expected := map[string]artifacts.Manifest{}
	for _, name := range faultFreeEnv.glob("home/store/manifests/*/*/*") {
		m := parseManifest(faultFreeEnv.readFile(name))
		expected[m.Key] = m
	}
	names := cluster.listObjects("manifests/")
	rebuiltCount := 0
	require.NotEmpty(cluster.t, names)
	for _, name := range names {
		m := parseManifest(string(cluster.getObject(name)))
		assert.Equal(cluster.t, expected[m.Key].Outputs, m.Outputs, name)
		assert.Equal(cluster.t, expected[m.Key].Inputs, m.Inputs, name)
		if m.Generation > 1 {
			rebuiltCount++
		}
	}
	cluster.t.Logf("%d manifests (%d rebuilt); the fault-free store has %d", len(names), rebuiltCount, len(expected))
}

var missingBlobPattern = regexp.MustCompile(`blob ([0-9a-f]{12}) is (missing|corrupt)`)

// assertLogsConsistent asserts that only blobs that a fault hit were reported missing or corrupt, that some training
// resumed from a checkpoint, and that no log contains a panic or the secret key.
func (cluster *chaosCluster) assertLogsConsistent() {
	var logs strings.Builder
	for _, p := range cluster.processes {
		logs.WriteString(p.stderr.String())
	}
	for _, match := range missingBlobPattern.FindAllStringSubmatch(logs.String(), -1) {
		assert.True(cluster.t, cluster.corruptBlobs[match[1]], "%s, but no fault modified it", match[0])
	}
	resumeCount := countResumes(logs.String())
	cluster.t.Logf("training resumed from a checkpoint %d times; gc removed %d objects", resumeCount, cluster.gcDeletedCount)
	assert.Positive(cluster.t, resumeCount)
	for _, forbidden := range []string{SecretKey, "panic"} {
		assert.False(cluster.t, strings.Contains(logs.String(), forbidden), "a log contains %q", forbidden)
	}
}
