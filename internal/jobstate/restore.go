package jobstate

import (
	"context"
	"encoding/json"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/step"
)

// roundBlob is one encoding of a round: its whole plan if parent is nil, and else a delta from parent.
type roundBlob struct {
	plan     *step.Plan
	parent   *roundBlob
	digest   string
	isStored bool
}

func (b *roundBlob) encode() ([]byte, error) {
	if b.parent == nil {
		return json.Marshal(b.plan)
	}
	return EncodeRound(b.parent.digest, b.parent.plan, b.plan)
}

// storeChain stores the blob and those of its ancestors.
func (b *roundBlob) storeChain(ctx context.Context, store *artifacts.Store) error {
	for blob := b; blob != nil && !blob.isStored; blob = blob.parent {
		data, err := blob.encode()
		if err != nil {
			return err
		}
		if _, err := store.PutBlob(ctx, data); err != nil {
			return err
		}
		blob.isStored = true
	}
	return nil
}

// RestorePlans decides a search's rounds again from firstRound, as far as the store has their scores, and stores each blob
// whose digest is in missingDigests, with its ancestors. A submission starts with the whole plan of any round, so each round has one
// possible encoding for each round up to it.
func RestorePlans(ctx context.Context, store *artifacts.Store, firstRound *step.Plan, missingDigests map[string]bool) error {
	var parents []*roundBlob
	return WalkRounds(ctx, store, firstRound, func(plan *step.Plan) error {
		blobs := []*roundBlob{{plan: plan}}
		if plan.HasMoreRounds() {
			for _, parent := range parents {
				blobs = append(blobs, &roundBlob{plan: plan, parent: parent})
			}
		}
		for _, blob := range blobs {
			data, err := blob.encode()
			if err != nil {
				return err
			}
			blob.digest = artifacts.Digest(data)
			if !missingDigests[blob.digest] {
				continue
			}
			if err := blob.storeChain(ctx, store); err != nil {
				return err
			}
		}
		parents = blobs
		return nil
	})
}
