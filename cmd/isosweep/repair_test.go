package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRun_RestoresCorruptPlanOfEveryRound(t *testing.T) {
	const study = tinyNetwork + "train: {epochs: 4, batch: 50}\n" +
		"methods: [{model: irae, alpha: [0.01, 0.1, 1, 10]}]\nsearch: {strategy: halving, factor: 2}"
	env := newTestEnv(t)
	env.runStudy("s", study)
	planCount := 0
	for _, name := range env.glob("home/store/blobs/*/*") {
		if strings.HasPrefix(env.readFile(name), "{") { // Only plans are JSON.
			planCount++
			env.corruptFile(name)
		}
	}
	assert.Equal(t, 3, planCount, "one plan each for 4, 2 and 1 candidates")
	env.startCommand("artifacts", "verify").waitForExit(exitFailure)
	assert.Equal(t, 0, env.runStudy("s", study).countStartedSteps("fit"), "fits")
	env.runCommand("artifacts", "verify")
}
