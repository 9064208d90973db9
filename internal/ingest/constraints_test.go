package ingest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeConstraints(t *testing.T, text string) (path string) {
	path = filepath.Join(t.TempDir(), "constraints.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestReadConstraints_ParsesEachNotation(t *testing.T) {
	const numberedLinks = `{"must_links":[["0","1"]],"cannot_links":[["2","3"]]}`
	const namedLinks = `{"must_links":[["p","q"]],"cannot_links":[["r","s"]]}`
	for name, c := range map[string]struct{ paramName, text, expectedJSON string }{
		"standard header":          {"pairs", "a,b,link\n0,1,must\n2,3,cannot\n", numberedLinks},
		"BOM, semicolons and CRLF": {"pairs", "\ufeffLink;i;j\r\nMust-Link;0;1\r\n\r\ncannot link;2;3\r\n", numberedLinks},
		"boolean column must_link": {"pairs", "a,b,must_link\n0,1,TRUE\n2,3,FALSE\n", numberedLinks},
		"extra column":             {"pairs", "note,B,link,A\nseen twice,0,must,1\n,2,cannot,3\n", numberedLinks},
		"no header, signs":         {"pairs", "0,1,1\n2,3,-1\n", numberedLinks},
		"no header, words":         {"pairs", "p,q,must\nr,s,cannot\n", namedLinks},
		"no header, suffix -link":  {"pairs", "p,q,must-link\nr,s,cannot-link\n", namedLinks},
		"chunklet column first":    {"chunklets", "chunklet,row\nx,4\ny,5\nx,6\n", `{"chunklets":[["4","6"],["5"]]}`},
		"no header, chunklets":     {"chunklets", "p,x\nq,x\nr,y\n", `{"chunklets":[["p","q"],["r"]]}`},
	} {
		blob, err := ReadConstraints(c.paramName, writeConstraints(t, c.text))
		assert.NoError(t, err, name)
		assert.Equal(t, c.expectedJSON, string(blob), name)
	}
}

func TestReadConstraints_RejectsInvalidPairs(t *testing.T) {
	for text, expectedError := range map[string]string{
		"a,b,link\n0,1,must\n2,3,maybe\n": `line 3: column "link" is "maybe"`,
		"a,b,link\n4,4,must\n":            "line 2: a link needs two different rows",
		"a,b,link\n":                      "no links",
		"a,b\n0,1\n":                      "pairs have three",
	} {
		_, err := ReadConstraints("pairs", writeConstraints(t, text))
		assert.ErrorContains(t, err, expectedError)
	}
}
