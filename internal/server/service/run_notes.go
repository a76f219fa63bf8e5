package service

import (
	"context"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// notesListed is how many of a restart chain's notes are shown: the newest.
const notesListed = 1000

// AddNote writes a note on the run of a request.
func (s *Runs) AddNote(ctx context.Context, caller access.Caller, id int64, text string) (wire.Note, error) {
	note, _, err := s.addNote(ctx, caller, id, "text", wire.Note{Text: text})
	return note, err
}

// Acknowledge takes a run that has failed off the list of what needs someone. The first to do so stays on record.
func (s *Runs) Acknowledge(ctx context.Context, caller access.Caller, id int64, why string) (wire.Request, error) {
	_, run, err := s.addNote(ctx, caller, id, "reason", wire.Note{Text: why, Acknowledges: true})
	if err != nil {
		return wire.Request{}, err
	}
	root, err := s.Get(ctx, caller, run, 0)
	if err == nil && root.Acknowledged == nil {
		err = wire.Conflictf("run %d is %s, and has no failure to acknowledge; write a note on it instead", run, root.State)
	}
	return root, err
}

func (s *Runs) addNote(
	ctx context.Context, caller access.Caller, id int64, attribute string, note wire.Note,
) (wire.Note, int64, error) {
	request, err := s.findBy(ctx, caller, id, s.store.BareRequest)
	if err != nil {
		return note, 0, err
	}
	ctx = aboutRun(ctx, request.Run)
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return note, 0, err
	}
	if note.Acknowledges || !submitted(caller, request.Header) {
		if err := s.requireOpenly(ctx, caller, access.Operate, runObject(request.Header, request.Category)); err != nil {
			return note, 0, err
		}
	}
	if strings.TrimSpace(note.Text) == "" && !note.Acknowledges {
		return note, 0, wire.Invalidf(attribute, "is empty")
	} else if err := checkLength(attribute, note.Text, maxReasonBytes); err != nil {
		return note, 0, err
	}
	note.By, note.At = caller.User, s.store.Now().UTC()
	audit := wire.AuditRecord{Actor: caller.User, Action: "note", Object: request.Header.Runnable.Ref().String()}
	audit.Detail = strings.TrimSuffix(fmt.Sprintf("run %d: %s", request.Run, note.Text), ": ")
	if note.Acknowledges {
		audit.Action = "acknowledge"
	}
	return note, request.Run, s.store.AddNote(ctx, request.Run, note, audit)
}

// Notes lists those of a request's run, and of the runs that it restarts, oldest first.
func (s *Runs) Notes(ctx context.Context, caller access.Caller, id int64) (wire.Page[wire.Note], error) {
	request, err := s.findBy(ctx, caller, id, s.store.BareRequest)
	if err != nil {
		return wire.Page[wire.Note]{}, err
	}
	runs := []int64{request.Run}
	// One who may read a run only for having submitted it may not read those before it.
	restart := request.Header.Restart
	if restart != nil && s.allows(caller, access.Read, runObject(request.Header, request.Category)) {
		runs = append(runs, restart.Chain...)
	}
	notes, err := s.store.Notes(ctx, runs, notesListed)
	return wire.Page[wire.Note]{Items: append([]wire.Note{}, notes...)}, err
}
