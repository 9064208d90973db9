package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEscapingWriter_EscapesAcrossWrites(t *testing.T) {
	const safe = "é\t数\u200f" // Multi-byte letters, a tab and a right-to-left mark.
	// ESC, CR, DEL, the C1 control CSI, an invalid byte and a right-to-left override.
	const input = safe + "\x1b\r\x7f\u009b\x9b\u202e" + "\n"
	const expected = safe + `\u001b\u000d\u007f\u009b\x9b\u202e` + "\n"
	for splitIndex := range len(input) {
		var actual strings.Builder
		writer := escapingWriter{out: &actual}
		for _, part := range []string{input[:splitIndex], input[splitIndex:]} {
			_, err := writer.Write([]byte(part))
			require.NoError(t, err)
		}
		assert.Equal(t, expected, actual.String(), "split at byte %d", splitIndex)
	}
}
