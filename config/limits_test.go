package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/param"
)

// repeatFormat concatenates format for the numbers from 1 to count. Its verbs are %[1]d for the number and %[2]d for the one before.
func repeatFormat(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestParseStudy_RejectsInputThatExpandsPastLimits(t *testing.T) {
	for _, c := range []struct{ name, study, expected string }{
		{
			"aliases of a long list",
			"methods:\n- &m {model: irae, alpha: [" + strings.Repeat("1, ", 10_000) + "]}\n" + strings.Repeat("- *m\n", 200),
			"with its aliases expanded the file is over 4 MiB",
		},
		{
			"aliases of a long value",
			"methods: [{model: itml, pairs: [&p " + strings.Repeat("x", 4000) + strings.Repeat(", *p", 2000) + "]}]",
			"with its aliases expanded",
		},
		{
			"doubling merge keys",
			"methods:\n- &a0 {model: ae}\n" + repeatFormat("- &a%[1]d {<<: [*a%[2]d, *a%[2]d]}\n", 60),
			"with its aliases expanded",
		},
		{"a list that contains itself", "methods: &m [*m]", "s.yaml:2: the alias *m is inside"},
		{"many keys", repeatFormat("k%[1]d: %[2]d\n", 1000), "this section has 1001 keys"}, // One more is "dataset".
		{"a long value", "methods: [{model: itml, pairs: " + strings.Repeat("x", 5000) + "}]", "pairs has a value of 5000 bytes"},
		{
			"long lists in many spaces", // 500 latent sizes times 2,000 values exceed maxChoices.
			"search: {strategy: tpe, trials: 10}\nlatent: [" + repeatFormat("%[1]d, ", 500) +
				"]\nmethods: [{model: irae, alpha: [" + repeatFormat("%[1]d, ", 2000) + "]}]",
			"which is the limit for tpe",
		},
	} {
		_, err := ParseStudy("s.yaml", []byte(mnist+c.study))
		assert.ErrorAs(t, err, &InputError{}, c.name)
		assert.ErrorContains(t, err, c.expected, c.name)
	}
}

func TestParseStudy_ReadsSharedListOnce(t *testing.T) {
	countAllocations := func(methodCount int) float64 {
		text := mnist + "train: {lr: [" + strings.Repeat("1, ", 5000) + "]}\nmethods:\n" + strings.Repeat("- {model: ae}\n", methodCount)
		return testing.AllocsPerRun(1, func() {
			require.Len(t, parseAndExpand(t, text).Trials, 1)
		})
	}
	// Parsing the list once for each of 50 methods would take about 50 times as many allocations.
	assert.Less(t, countAllocations(50), 2*countAllocations(1))
}

func TestValuesString_EqualsTextOfMap(t *testing.T) {
	for _, values := range []param.Values{nil, {"b": 1e-7, "a": []int{4, 8}, "a.b": "x y", "B": 3, "c": nil}} {
		assert.Equal(t, fmt.Sprint(map[string]any(values)), values.String())
	}
}
