package bundle

import (
	"context"
	"fmt"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/nets"
)

// InputPrefix starts the names of the files of the method on whose embeddings the model was fitted. That method's own input
// has the prefix twice, and so on.
const InputPrefix = "input."

// openChain opens the input method of b, and makes b.Model the whole chain, from the dataset's rows to the embeddings.
func (b *Bundle) openChain() error {
	input, err := Open(func(name string) ([]byte, error) { return b.readOptionalFile(InputPrefix + name) })
	if err != nil {
		return fmt.Errorf("its input: %w", err)
	}
	if b.lastLink.Width != 0 && b.lastLink.Width != input.Model.Latent {
		return fmt.Errorf("its input has embeddings of %d dimensions, and its model takes %d; export it again", input.Model.Latent,
			b.lastLink.Width)
	}
	b.Model = &models.Model{Latent: b.lastLink.Latent, Width: input.Model.Width, Scaling: input.Model.Scaling}
	if input.Model.Parametric != nil && b.lastLink.Parametric != nil {
		b.Model.Parametric = parametricChain{input.Model.Parametric, b.lastLink.Parametric}
	} else {
		b.Model.NonParametric = nonParametricChain{input, b}
	}
	b.inputBundle = input
	// The percentile is measured on the input's embeddings, so it is no threshold for errors in the dataset's rows.
	b.ReconstructionErrorP99 = 0
	return nil
}

// parametricChain is a chain in which every link has a decoder.
type parametricChain struct{ input, last models.Parametric }

func (c parametricChain) Encoder() nets.Frozen {
	return nets.Freeze(nets.Sequential{c.input.Encoder(), c.last.Encoder()}, nil)
}

func (c parametricChain) Decoder() nets.Frozen {
	return nets.Freeze(nets.Sequential{c.last.Decoder(), c.input.Decoder()}, nil)
}

// nonParametricChain is a chain in which some link has no decoder. Each link reads its own training rows if it needs them.
type nonParametricChain struct{ input, last *Bundle }

func (c nonParametricChain) Transform(ctx context.Context, d *device.Device, _, rows matrix.Rows) (matrix.Dense, error) {
	embeddings, err := c.input.encode(ctx, d, c.input.Model, rows)
	if err != nil {
		return embeddings, err
	}
	return c.last.encode(ctx, d, c.last.lastLink, embeddings)
}

// encode embeds rows with model, which is b.Model or b.lastLink.
func (b *Bundle) encode(ctx context.Context, d *device.Device, model *models.Model, rows matrix.Rows) (matrix.Dense, error) {
	if !model.NeedsTrainingRows() {
		return model.Encode(ctx, d, nil, rows)
	}
	trainingRows, err := b.getTrainingRows()
	if err != nil {
		return matrix.Dense{}, err
	}
	return model.Encode(ctx, d, trainingRows, rows)
}
