package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// defaultStableFor keeps a file that is still being written from firing again and again.
const defaultStableFor = "2s"

// fileTriggers sorts the file triggers by the agent of their target, once for each revision.
type fileTriggers struct {
	mu       sync.Mutex
	revision int64
	sorted   map[string][]*catalog.Entry
	digests  map[string]string // of each agent's watches, as AnnounceWatches last found them
}

// addOrders tells an agent whether it has file triggers, and the digest of its watches.
func (f *fileTriggers) addOrders(view catalog.View, agent string, orders *wire.Orders) {
	orders.Watches = f.byAgent(view)[agent] != nil
	f.mu.Lock()
	defer f.mu.Unlock()
	orders.WatchesDigest = f.digests[agent]
}

func (f *fileTriggers) byAgent(view catalog.View) map[string][]*catalog.Entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.revision < view.Revision() {
		f.revision, f.sorted = view.Revision(), map[string][]*catalog.Entry{}
		for _, entry := range view.FileTriggers() {
			if target, found := view.Lookup(spec.Targets, trigger.Definition(entry).File.Target).(*spec.Target); found {
				f.sorted[target.Agent] = append(f.sorted[target.Agent], entry)
			}
		}
	}
	return f.sorted
}

// AnnounceWatches has an agent check in when its watches change, and so learn to ask for them.
// It looks each second, since an edit, a pause on any server and the clock can all change them.
func (s *Triggers) AnnounceWatches(ctx context.Context) {
	var before map[string]string
	for backoff.Sleep(ctx, time.Second) {
		view := s.catalog.Current()
		all, err := s.watchesOf(ctx, view, s.fileTriggers.byAgent(view))
		if err != nil {
			continue // the scheduler tells of an outage
		}
		digests := make(map[string]string, len(all))
		for agent, watches := range all {
			digests[agent] = watches.Digest
		}
		s.fileTriggers.mu.Lock()
		s.fileTriggers.digests = digests
		s.fileTriggers.mu.Unlock()
		for _, agent := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(digests))) {
			if before[agent] != digests[agent] {
				s.scheduler.AskToCheck(agent)
			}
		}
		before = digests
	}
}

// FileWatches lists what an agent is to look for.
func (s *Triggers) FileWatches(ctx context.Context, agent access.Caller) (wire.FileWatches, error) {
	view := s.catalog.Current()
	all, err := s.watchesOf(ctx, view, map[string][]*catalog.Entry{agent.Agent: s.fileTriggers.byAgent(view)[agent.Agent]})
	return all[agent.Agent], err
}

// watchesOf gives the watches of some agents, given their file triggers. Nothing is looked for while its trigger
// cannot fire, so a file that arrives meanwhile fires afterwards.
func (s *Triggers) watchesOf(
	ctx context.Context, view catalog.View, triggers map[string][]*catalog.Entry,
) (map[string]wire.FileWatches, error) {
	var names []string
	for _, entries := range triggers {
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	paused, err := s.store.PausedTriggers(ctx, names)
	if err != nil {
		return nil, err
	}
	all := make(map[string]wire.FileWatches, len(triggers))
	for agent, entries := range triggers {
		list := wire.FileWatches{Items: []wire.FileWatch{}}
		for _, entry := range entries {
			if paused[entry.Name] || !watches(view, agent, entry, s.store.Now()) {
				continue
			}
			file := trigger.Definition(entry).File
			watch := wire.FileWatch{
				Trigger: entry.Name, Pattern: spec.MatchPattern(file.Pattern), StableFor: cmp.Or(file.StableFor, defaultStableFor),
				Remote: watchedRemote(view, entry),
			}
			if watch.Remote != "" {
				list.Remote = append(list.Remote, watch)
			} else {
				list.Items = append(list.Items, watch)
			}
		}
		list.Digest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", list)))
		all[agent] = list
	}
	return all, nil
}

// watches reports whether an agent is to look for the files of a trigger, unless that is paused.
func watches(view catalog.View, agent string, entry *catalog.Entry, now time.Time) bool {
	if !entry.Live() || trigger.Definition(entry).File == nil {
		return false
	}
	t := trigger.Definition(entry)
	target, _ := view.Lookup(spec.Targets, t.File.Target).(*spec.Target)
	window, err := t.Schedule(nil, now)
	return target != nil && target.Agent == agent && t.IsEnabled() && err == nil && window.Within(now)
}

// ReportFiles fires a trigger for each version of a file that has not fired it before.
func (s *Triggers) ReportFiles(ctx context.Context, agent access.Caller, report wire.FileReport) error {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	notWatched := wire.Conflictf("the agent %s is not to watch %.200s for a trigger %.128s just now",
		agent.Agent, report.Pattern, report.Trigger)
	entry := view.Entry(spec.Triggers, report.Trigger)
	if !watches(view, agent.Agent, entry, s.store.Now()) || spec.MatchPattern(trigger.Definition(entry).File.Pattern) != report.Pattern {
		return notWatched
	}
	if report.Remote != watchedRemote(view, entry) { // the target has moved since the agent was told of it
		return notWatched
	}
	return s.changeTrigger(ctx, entry.Name, func(tx *store.Tx, state store.TriggerState) error {
		if state.PausedBy != "" {
			return notWatched
		}
		firings, err := s.fileFirings(ctx, tx, trigger.Definition(entry).File.Target, report)
		if err != nil {
			return err
		}
		return s.dispatcher.Offer(ctx, tx, entry.Name, firings)
	})
}

// fileFirings stores what a report says of files, and returns a firing for each that it has found.
// That of a file which has fired before has the same key again, and so comes to nothing.
func (s *Triggers) fileFirings(ctx context.Context, tx *store.Tx, target string, report wire.FileReport) ([]store.Firing, error) {
	firingOf := func(file wire.FoundFile, again ...string) store.Firing {
		identity := append([]string{target, file.Path, file.Version}, again...)
		firing := s.eventFiring(report.Trigger, wire.ByFile, wire.Storable(file.Path), []string{wire.Storable(file.Path)}, identity...)
		firing.Reason = refusalOf(file)
		return firing
	}
	known := map[string]store.FiredFile{}
	for _, file := range slices.Concat(report.Gone, report.Files) {
		key := firingOf(file).Key
		known[key] = store.FiredFile{Trigger: report.Trigger, Key: key}
	}
	stored, err := tx.FiredFiles(ctx, report.Trigger, slices.Collect(maps.Keys(known)))
	if err != nil {
		return nil, err
	}
	for _, file := range stored {
		known[file.Key] = file
	}

	for _, file := range report.Gone {
		key := firingOf(file).Key
		known[key] = trigger.FileGone(known[key], file)
	}
	firings := make([]store.Firing, len(report.Files))
	for i, file := range report.Files {
		firings[i] = firingOf(file)
		if file.Stamp == 0 {
			continue // the first release's agents send none
		}
		after, isNew := trigger.FileFound(known[firings[i].Key], file)
		known[after.Key] = after
		if isNew {
			firings[i] = firingOf(file, fmt.Sprint(file.Stamp))
		}
	}
	return firings, tx.SaveFiredFiles(ctx, slices.Collect(maps.Values(known)))
}

// refusalOf says why a file's path cannot be given to a run, or is "".
func refusalOf(file wire.FoundFile) string {
	if err := wire.CheckPath(file.Path); err != nil {
		return err.Error()
	}
	if file.Stamp == 0 && strings.ContainsRune(file.Path, utf8.RuneError) { // an older agent has replaced the bytes that are not UTF-8
		return fmt.Sprintf("the name of the file %q is not UTF-8; rename the file", file.Path)
	}
	return wire.Storable(file.Refusal)
}
