package starter

import (
	"context"
	"errors"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/jobstate"
)

// Tag assigns name to the finished trial or feature network with the given id, which also protects it from gc. If name
// refers to another result, Tag returns an error unless move is set.
func (c *Client) Tag(ctx context.Context, id, name string, move bool) (tag artifacts.Tag, err error) {
	if !catalog.IsTag(name) {
		return tag, config.BadInput("%q cannot be a tag; a tag has up to 80 lowercase letters, digits and . _ -, "+
			"starts with a letter or a digit, and does not look like a trial ID or a model's file name", name)
	}
	model, err := jobstate.FindModel(ctx, c.Store, id)
	if err != nil {
		return tag, err
	}
	err = c.Store.WithPin(ctx, artifacts.Pin{Keys: []string{model.Key}}, func() error {
		pinned, err := jobstate.FindModel(ctx, c.Store, model.Key) // A gc may have deleted it before the pin was taken.
		if err != nil {
			return err
		}
		if err := c.Store.VerifyOutputs(ctx, pinned.Manifest); err != nil {
			return jobstate.ExplainCorruption(err)
		}
		tag, err = c.putTag(ctx, artifacts.Tag{Name: name, Trial: pinned.Key, Owner: c.Store.Owner, Time: time.Now().UTC()}, move)
		return err
	})
	return tag, err
}

// checkTagConflict returns the last record of tag.Name, and an error if that record refers to another result and move is not set.
func (c *Client) checkTagConflict(ctx context.Context, tag artifacts.Tag, move bool) (artifacts.Tag, error) {
	last, err := c.Store.GetTag(ctx, tag.Name)
	if artifacts.IsMissingOrCorrupt(err) {
		return last, nil
	}
	if err == nil && last.Trial != tag.Trial && !move {
		return last, config.BadInput("%s assigned the tag %s to %.12s; choose another name, or move it with --force",
			last.Owner, tag.Name, last.Trial)
	}
	return last, err
}

// putTag appends a record for tag, and retries if a concurrent writer takes the record's number.
func (c *Client) putTag(ctx context.Context, tag artifacts.Tag, move bool) (artifacts.Tag, error) {
	for {
		last, err := c.checkTagConflict(ctx, tag, move)
		if err != nil || last.Trial == tag.Trial {
			return last, err
		}
		tag.Number = last.Number + 1
		if err := c.Store.PutTag(ctx, tag); !errors.Is(err, artifacts.ErrExists) {
			return tag, err
		}
	}
}

// readTag is Store.GetTag, but returns a config.InputError if no tag has the name.
func (c *Client) readTag(ctx context.Context, name string) (artifacts.Tag, error) {
	if catalog.IsTag(name) {
		if last, err := c.Store.GetTag(ctx, name); !errors.Is(err, artifacts.ErrNotFound) {
			return last, err
		}
	}
	names, err := c.Store.ListTags(ctx)
	if err != nil {
		return artifacts.Tag{}, err
	}
	return artifacts.Tag{}, config.BadInput(`the store has no tag %q; "isosweep artifacts tag" lists its tags.%s`,
		name, param.Suggest(name, names))
}

// Untag removes the named tag, and returns its last record. Another user's tag is an error unless force is set.
func (c *Client) Untag(ctx context.Context, name string, force bool) (artifacts.Tag, error) {
	for {
		last, err := c.readTag(ctx, name)
		if err != nil && !artifacts.IsMissingOrCorrupt(err) {
			return last, err
		}
		if err == nil && last.Owner != c.Store.Owner && !force {
			return last, config.BadInput("the tag %s belongs to %s, and you are %s; add --force to remove it", name, last.Owner, c.Store.Owner)
		}
		last.Name = name // A corrupt record has none.
		tombstone := artifacts.Tag{Name: name, Owner: c.Store.Owner, Time: time.Now().UTC(), Removed: true, Number: last.Number + 1}
		if err := c.Store.PutTag(ctx, tombstone); !errors.Is(err, artifacts.ErrExists) {
			return last, err
		}
	}
}
