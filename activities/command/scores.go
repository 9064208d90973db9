package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/isosweep/isosweep/config/catalog"
)

const scoresFile = "scores.json"

// These limits keep a manifest and the results table small.
const maxScoresBytes, maxScoresPerSplit = 1 << 20, 100

// nonFinitePattern matches a JSON string, or a literal that a language prints for a number that is missing or not finite.
var nonFinitePattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?i)-?\b(?:nan?|inf(?:inity)?)\b`)

// unmarshalLenient is json.Unmarshal, except that it skips a byte order mark, and reads NaN, NA and Infinity as null.
func unmarshalLenient(text []byte, target any) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return err
	}
	return json.Unmarshal(nonFinitePattern.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	}), target)
}

// optionalNumber is a number that a program reports. Its value is nil if that is null or not finite.
type optionalNumber struct{ value *float64 }

// UnmarshalJSON also accepts a number in a list of one or in a string, as in R's [0.25] and "NA".
func (n *optionalNumber) UnmarshalJSON(text []byte) error {
	return unmarshalLenient(bytes.Trim(text, `[]" `+"\r\n\t"), &n.value)
}

// readScores returns the scores in a scoresFile under keys such as "test.elbo". A score that is null or not finite is nil.
func readScores(path string) (map[string]*float64, error) {
	const example = `{"validation": {"loss": 0.25}, "test": {"loss": 0.27}}`
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // The path is that of a temporary directory.
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxScoresBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxScoresBytes {
		return nil, errors.New("it is over the limit of 1 MiB")
	}
	var splits map[string]json.RawMessage
	if err := unmarshalLenient(text, &splits); err != nil {
		return nil, fmt.Errorf("it is not a JSON object (%w); it must have the form %s", err, example)
	}
	scores := map[string]*float64{}
	for _, split := range slices.Sorted(maps.Keys(splits)) {
		if split == "train" || string(splits[split]) == "[]" { // No table shows training scores. R writes an empty object as a list.
			continue
		}
		var entries map[string]json.RawMessage
		if split != "validation" && split != "test" || json.Unmarshal(splits[split], &entries) != nil {
			return nil, fmt.Errorf("it has the entry %.80q: %.80s; it must have the form %s", split, splits[split], example)
		}
		if len(entries) > maxScoresPerSplit {
			return nil, fmt.Errorf("%s has %d scores, and the limit is %d", split, len(entries), maxScoresPerSplit)
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			var number optionalNumber
			if !catalog.ScoreNamePattern.MatchString(name) {
				return nil, fmt.Errorf("it has a score called %.80q; a name is up to 64 ASCII letters, digits, _ and -, starting with a letter", name)
			}
			if json.Unmarshal(entries[name], &number) != nil {
				return nil, fmt.Errorf("the score %s of %s is %.80s; it must be a number, or null after divergence", name, split, entries[name])
			}
			scores[split+"."+name] = number.value
		}
	}
	if len(scores) == 0 {
		return nil, fmt.Errorf("it has no score; it must have the form %s", example)
	}
	return scores, nil
}
