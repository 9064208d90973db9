package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseStudy_TreatsEmptySectionAsAbsent(t *testing.T) {
	actual := parseAndExpand(t, mnist+"train:\n  # epochs: 5\nsimclr:\nmethods:\n- model: ae\n  network:\n")
	assert.Equal(t, parseAndExpand(t, mnist+"methods: [{model: ae}]"), actual)

	_, err := ParseStudy("s.yaml", []byte(mnist+"methods:\n- model: ae\n-\n"))
	assert.ErrorContains(t, err, `a method needs the key "model"`)
}

// 1.000 means a thousand in many locales, so it is ambiguous as an integer. It is allowed for a decimal parameter.
func TestParseStudy_RejectsIntegerWithThousandsPoint(t *testing.T) {
	for _, study := range []string{
		mnist + "train: {epochs: 1.000}", "dataset: {name: mnist, limit: 10.000}", mnist + "network: {widths: [1.000]}",
	} {
		_, err := ParseStudy("s.yaml", []byte(study+"\nmethods: [{model: ae}]"))
		assert.ErrorContains(t, err, ".000", study)
	}
	trial := parseAndExpand(t, mnist+"train: {epochs: 10.0}\nmethods: [{model: irae, alpha: 1.000}]").Trials[0]
	assert.Equal(t, 10, trial.Values["epochs"])
	assert.Equal(t, 1.0, trial.Values["alpha"])
}
