package builtin

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/models"
)

func TestNewExecutors_CoversEveryStepKind(t *testing.T) {
	executors := new(Resources).NewExecutors()
	executors[catalog.CommandScoreKind] = nil // Package command executes it.
	assert.Equal(t, slices.Sorted(maps.Keys(catalog.StepKinds())), slices.Sorted(maps.Keys(executors)))
}

func TestModelRegistry_MatchesCatalog(t *testing.T) {
	assert.Equal(t, slices.Sorted(maps.Keys(catalog.Models())), models.ListNames())
}
