package settings

import (
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoad_ReadsStoreSettings(t *testing.T) {
	s, err := loadSettings(t, "owner: team-a\nstore: {cache_size: 1.5 GiB, conditional_writes: off, region: eu-west-3}", nil)
	require.NoError(t, err)
	assert.Equal(t, "team-a", s.Owner)
	assert.Equal(t, int64(1.5*humanize.GiByte), s.StoreCacheSize)
	assert.True(t, s.StoreUnconditional)
	assert.Equal(t, "eu-west-3", s.StoreRegion)
}

func TestLoad_RejectsInvalidStoreSettings(t *testing.T) {
	for file, expected := range map[string]string{
		"store: {cache_size: 10}":                               "with its unit",
		"store: {cache_size: '1,5GB'}":                          "with its unit",
		"store: {cache_size: -1GB}":                             "with its unit",
		"store: {conditional_writes: never}":                    "auto or off",
		"store: {endpoint: 'http://localhost', ca_file: a.pem}": "an https URL",
		`owner: "a\tb"`:                                         "on one line",
	} {
		_, err := loadSettings(t, file, nil)
		assert.ErrorContains(t, err, expected, file)
	}
}
