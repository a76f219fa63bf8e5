package console

import (
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/console/view"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const lockUsersListed = 100

func listAgents(v *visit) error {
	page, err := v.services.Agents.Processes(v.ctx, v.caller, v.paging())
	if err != nil {
		return err
	}
	tasks, err := v.views.Tasks(v.ctx, v.caller, page.Items)
	if err != nil {
		return err
	}
	return v.show(agentsPage(v, page, tasks))
}

func showAgent(v *visit) error {
	ref := spec.Ref{Kind: spec.Agents, Name: v.Param("name")}
	if _, err := v.services.Definitions.Parsed(v.ctx, v.caller, ref); err != nil {
		return err
	}
	steps, err := v.services.Runs.Steps(v.ctx, v.caller, wire.StepFilter{Paging: v.paging(), Agent: ref.Name, State: v.states()})
	if err != nil {
		return err
	}
	return v.show(agentPage(v, ref, steps))
}

func listLocks(v *visit) error {
	query := view.LockQuery{From: int(max(v.numberField("cursor"), 0)), Locks: rowsListed, Users: itemsListed}
	if v.anyField("name", "target") {
		query.Only, query.Users = &view.LockID{Name: v.Request.Form.Get("name"), Target: v.field("target")}, lockUsersListed
	}
	locks, more, err := v.views.Locks(v.ctx, v.caller, query)
	if err != nil {
		return err
	}
	next := ""
	if more > 0 {
		next = digits(query.From + query.Locks)
	} else if query.Only != nil && len(locks) > 0 && locks[0].More > 0 {
		next = digits(query.From + query.Users)
	}
	return v.show(locksPage(v, locks, query, next))
}

func listAudit(v *visit) error {
	if address := v.zonedAddress(); address != "" {
		return v.goTo(address)
	}
	filter := wire.AuditFilter{
		Paging: v.paging(), Actor: v.field("actor"), Action: v.field("action"), Object: v.field("object"),
		Since: v.instant("since"), Until: v.instant("until"),
	}
	if denied, err := strconv.ParseBool(v.field("denied")); err == nil {
		filter.Denied = &denied
	}
	page, err := v.services.Site.AuditLog(v.ctx, v.caller, filter)
	if err != nil {
		return err
	}
	return v.show(auditPage(v, page))
}

// objectURL is the page of what an audit record is about, or "".
func (v *visit) objectURL(record wire.AuditRecord) string {
	kind, name, _ := strings.Cut(record.Object, "/")
	if id, err := strconv.ParseInt(name, 10, 64); kind == "requests" && err == nil {
		return requestURL(id)
	}
	switch ref := (spec.Ref{Kind: spec.Kind(kind), Name: name}); {
	case !ref.Kind.Known() || !v.may(access.Read, ref):
		return ""
	case record.Version > 0:
		return link(sourceURL(ref)+"/versions", "version", digits(record.Version))
	default:
		return definitionURL(ref)
	}
}
