package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

func (a *app) newTagCommand() *cobra.Command {
	var force, remove bool
	cmd := &cobra.Command{
		Use:   "tag [ID NAME | --delete NAME]",
		Short: "Tag a finished trial or a feature network, remove a tag, or list the tags",
		Long: "Tag a finished trial, or a feature network: a classifier or a SimCLR (contrastive, self-supervised) network.\n" +
			`A tag protects it from gc, and can replace its ID in export, embed, decode, geodesic and a study's "encoder".` + "\n" +
			"With no arguments, list the tags.",
		Args: func(_ *cobra.Command, args []string) error {
			if remove != (len(args) == 1) || len(args) > 2 { // Exactly one argument goes with --delete, and only with it.
				return errors.New("give an ID and a name, --delete and a name, or nothing")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "move a tag that refers to another trial, or remove another user's tag")
	cmd.Flags().BoolVarP(&remove, "delete", "d", false, "remove the tag")
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		store, err := a.openStore(ctx)
		if err != nil {
			return nil, err
		}
		if len(args) == 0 {
			return listTags(ctx, store)
		}
		c := &starter.Client{Store: store}
		if remove {
			tag, err := c.Untag(ctx, args[0], force)
			if err != nil {
				return nil, err
			}
			tag.Removed = true
			return &commandOutput{fmt.Sprintf("Removed the tag %s from %.12s.\n", tag.Name, tag.Trial), tag}, nil
		}
		tag, err := c.Tag(ctx, args[0], args[1], force)
		if err != nil {
			return nil, err
		}
		return &commandOutput{fmt.Sprintf("%s refers to %.12s.\n", tag.Name, tag.Trial), tag}, nil
	})
}

func listTags(ctx context.Context, store *artifacts.Store) (*commandOutput, error) {
	tags, err := inventory.ReadTags(ctx, store)
	if err != nil {
		return nil, err
	}
	document := map[string]any{"tags": tags}
	if len(tags) == 0 {
		return &commandOutput{"The store has no tags.\n", document}, nil
	}
	rows := [][]string{{"tag", "result ID", "owner", "assigned"}}
	for _, tag := range tags {
		id := fmt.Sprintf("%.12s", cmp.Or(tag.Trial, "corrupt"))
		rows = append(rows, []string{tag.Name, id, tag.Owner, formatLocalTime(tag.Time)})
	}
	return &commandOutput{report.AlignColumns(rows), document}, nil
}
