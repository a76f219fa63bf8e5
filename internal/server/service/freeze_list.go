package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A FreezeOffer is a freeze with what the caller can do to it.
type FreezeOffer struct {
	wire.Freeze
	MayThaw bool
}

// List lists the freezes that hold and the windows that are open, as far as the caller may see them.
func (s *Freezes) List(ctx context.Context, caller access.Caller, paging wire.Paging) (wire.Page[wire.Freeze], error) {
	stored, err := s.stored(ctx)
	show := func(f *freeze.Freeze) wire.Freeze { return s.show(caller, f) }
	return pageOf(s.visible(caller, stored, paging.Cursor), pageSize(paging), (*freeze.Freeze).Key, show), err
}

// Offers is List, with what the caller can do.
func (s *Freezes) Offers(ctx context.Context, caller access.Caller, paging wire.Paging) (wire.Page[FreezeOffer], error) {
	stored, err := s.stored(ctx)
	offer := func(f *freeze.Freeze) FreezeOffer { return s.offer(caller, f) }
	return pageOf(s.visible(caller, stored, paging.Cursor), pageSize(paging), (*freeze.Freeze).Key, offer), err
}

// Offer is Offers for one freeze.
func (s *Freezes) Offer(ctx context.Context, caller access.Caller, id string) (FreezeOffer, error) {
	f, err := s.findFreeze(ctx, caller, access.Read, id)
	if err != nil {
		return FreezeOffer{}, err
	}
	return s.offer(caller, f), nil
}

// Current is the start of List from the scheduler's copy. It does no I/O, and may be a moment behind.
func (s *Freezes) Current(caller access.Caller, most int) (shown []wire.Freeze) {
	visible := s.visible(caller, s.scheduler.Freezes(), "")
	for _, f := range visible[:min(len(visible), most)] {
		shown = append(shown, s.show(caller, f))
	}
	return shown
}

// stored reads the freezes, and catches up with the grants, as any server has left them.
func (s *Freezes) stored(ctx context.Context) (*freeze.Set, error) {
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return nil, err
	}
	freezes, err := s.store.Runs().Freezes(ctx)
	if err != nil {
		return nil, err
	}
	return freezes.Set, nil
}

// findFreeze returns a freeze that holds, and that the caller may see. privilege is what a denial is audited as.
func (s *Freezes) findFreeze(ctx context.Context, caller access.Caller, privilege, id string) (*freeze.Freeze, error) {
	stored, err := s.stored(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range stored.Active(s.store.Now()) {
		if f.Window != "" || strconv.FormatInt(f.ID, 10) != id {
			continue
		}
		if len(s.readable(caller, f.On)) == 0 {
			return nil, s.deny(ctx, caller, privilege, f.Object(), wire.NotFound("freeze", id))
		}
		return f, nil
	}
	return nil, wire.NotFound("freeze", id)
}

// visible lists, by key and from after one, those of a set that hold now and that the caller may see.
func (s *Freezes) visible(caller access.Caller, set *freeze.Set, after string) (found []*freeze.Freeze) {
	// Shorter keys come first, so that numbers are in order.
	compareKeys := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, f := range set.Active(s.store.Now()) {
		if compareKeys(f.Key(), after) > 0 && len(s.readable(caller, f.On)) > 0 {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b *freeze.Freeze) int { return compareKeys(a.Key(), b.Key()) })
	return found
}

// readable keeps the selectors that tell the caller no name which they may not know.
func (s *Freezes) readable(caller access.Caller, on []string) []string {
	view := s.catalog.Current()
	return slices.DeleteFunc(slices.Clone(on), func(selector string) bool {
		return !strings.HasSuffix(selector, freeze.Everything) && !s.allows(caller, access.Read, selected(view, selector))
	})
}

func (s *Freezes) offer(caller access.Caller, f *freeze.Freeze) FreezeOffer {
	return FreezeOffer{Freeze: s.show(caller, f), MayThaw: s.mayThaw(caller, f)}
}

func (s *Freezes) show(caller access.Caller, f *freeze.Freeze) wire.Freeze {
	shown := wire.Freeze{
		ID: f.ID, MaintenanceWindow: f.Window, On: s.readable(caller, f.On), Reason: f.Reason, Restore: f.Restore,
		CreatedBy: f.By, CreatedAt: f.From, Until: f.Until,
	}
	if f.Window != "" {
		shown.ID = 0
	}
	if f.Restore && !s.allows(caller, access.Admin, access.Object{}) {
		shown.Reason = freeze.RestoreReason
	}
	return shown
}
