package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	register(groupOperations, noteCommand)
	register(groupOperations, acknowledgeCommand)
}

func noteCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "note ID [TEXT...]",
		Short:             "Write a note on a run for the next shift or, with no text, list its notes",
		Example:           "  tejun note 412 \"the vendor resends the rates at 03:00\"\n  tejun note 412",
		Args:              argsBetween(1, -1),
		ValidArgsFunction: a.completeWith(runsThenPaths()),
	}
	return a.clientCommand(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		if len(args) > 1 {
			note, err := c.AddNote(ctx, id, strings.Join(args[1:], " "))
			if err != nil {
				return err
			} else if a.json {
				return a.out.printJSON(note)
			}
		}
		notes, err := c.Notes(ctx, id)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(notes)
		}
		if len(notes) == 0 {
			a.hint("Nobody has written a note on it.")
		}
		a.out.printRows(noteRows(notes))
		return nil
	})
}

func noteRows(notes []wire.Note) (rows [][]cell) {
	for _, note := range notes {
		text := note.Text
		if note.Acknowledges {
			text = strings.TrimSuffix("acknowledged: "+text, ": ")
		}
		rows = append(rows, []cell{{clock(note.At), faint}, {note.By, faint}, {text, plain}})
	}
	return rows
}

// printNotes adds a run's notes to what has been printed of it.
func (a *app) printNotes(ctx context.Context, c *client.Client, id int64) error {
	notes, err := c.Notes(ctx, id)
	if len(notes) > 0 {
		a.out.printf("\n")
		a.out.printRows(noteRows(notes))
	}
	return err
}

func acknowledgeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "acknowledge ID",
		Short:             "Take a failed run off the list of what needs someone",
		Example:           `  tejun acknowledge 412 --reason "finance posts it by hand"`,
		Args:              argsBetween(1, 1),
		ValidArgsFunction: a.completeWith(runsThenPaths(wire.StateFailed)),
	}
	options := reasonFlag(cmd)
	return a.requestCommand(cmd, func(ctx context.Context, c *client.Client, request wire.Request) error {
		root, err := c.Acknowledge(ctx, request.ID, options.Reason)
		if err != nil {
			return err
		} else if a.json {
			return a.out.printJSON(root)
		}
		a.out.printf("%s is acknowledged by %s.\n", wire.Visible(subject(root)), wire.Visible(root.Acknowledged.By))
		return nil
	})
}
