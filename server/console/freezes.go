package console

import "github.com/tejun-scheduler/tejun/server/wire"

// bannersShown leaves the page itself in view, however many freezes hold.
const bannersShown = 3

// bannerFreezes are those that every page tells of, and one more if there are more. Their own page needs no banner.
func (v *visit) bannerFreezes() []wire.Freeze {
	if v.caller.User == "" || v.FullPath() == "/freezes" {
		return nil
	}
	return v.services.Freezes.Current(v.caller, bannersShown+1)
}

func listFreezes(v *visit) error {
	page, err := v.services.Freezes.Offers(v.ctx, v.caller, v.paging())
	if err != nil {
		return err
	}
	return v.show(freezesPage(v, page))
}

func freeze(v *visit) error {
	request := wire.FreezeRequest{On: v.items("on"), Reason: v.field("reason"), Until: v.instant("until")}
	_, err := v.services.Freezes.Freeze(v.ctx, v.caller, request)
	if problem := wire.Refusal(err); problem != nil {
		return v.showRefusal(problem, freezePage(v, problem))
	} else if err != nil {
		return err
	}
	return v.goTo("/freezes")
}

func confirmThaw(v *visit) error {
	f, err := v.services.Freezes.Offer(v.ctx, v.caller, v.Param("id"))
	if err != nil {
		return err
	}
	return v.show(thawPage(v, f))
}

func thaw(v *visit) error {
	if err := v.services.Freezes.Thaw(v.ctx, v.caller, v.Param("id")); err != nil {
		return err
	}
	return v.goTo("/freezes")
}

func thawURL(f wire.Freeze) string { return "/freezes/" + digits(f.ID) + "/thaw" }
