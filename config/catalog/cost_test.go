package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/param"
)

// A study's peak was 1.68 GB with one SimCLR run on 28 × 28 images, and 3.01 GB with two at a time.
func TestEstimateSimCLRCost_IsNearMeasuredMemory(t *testing.T) {
	const measured = 3.01e9 - 1.68e9
	actual := estimateSimCLRCost(param.Values{"batch": 128, "epochs": 3}, DataShape{Rows: 54000, Width: 784, Channels: 1}).Memory
	assert.GreaterOrEqual(t, actual, 0.8*measured)
	assert.LessOrEqual(t, actual, 1.25*measured)
}
