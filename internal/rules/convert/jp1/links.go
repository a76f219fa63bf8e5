package jp1

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
)

// A link is an ar, seen from the unit that it leads to.
type link struct {
	from        *unit // nil if there is no such unit
	name        string
	conditional bool
	at          draft.Place
}

// readLinks gives the members of a jobnet their links: ar=(f=first,t=second,seq).
func (r *Reader) readLinks(jobnet *unit) {
	members := map[string]*unit{}
	for _, member := range jobnet.below {
		if members[member.name] != nil && jobnet.kind == "n" {
			member.Stop(member.At, "an earlier unit of its jobnet has the same name, and has the links")
			continue
		}
		members[member.name] = member
	}
	for _, p := range jobnet.all("ar") {
		fields := append(strings.Split(strings.TrimSuffix(strings.TrimPrefix(p.value, "("), ")"), ","), "", "")
		from, hasFrom := strings.CutPrefix(fields[0], "f=")
		to, hasTo := strings.CutPrefix(fields[1], "t=")
		switch next := members[to]; {
		case jobnet.kind == "g":
			r.Todo(p.at, "ar is left out: the units of a job group have no order")
		case !hasFrom || !hasTo || next == nil:
			jobnet.Stop(p.at, "ar=%.80s leads to none of its units", p.value)
		default:
			l := link{from: members[from], name: from, conditional: fields[2] == "con", at: p.at}
			next.before = append(next.before, l)
			if l.conditional && l.from != nil {
				l.from.dependents = append(l.from.dependents, next)
			}
		}
	}
}

func (r *Reader) readCondition(u *unit) {
	var parts []*model.Condition
	anyOne := u.kind == "orj"
	for _, l := range u.before {
		part := l.condition(u)
		anyOne = anyOne || u.recovers && l.from != nil && !l.from.recovers
		parts = append(parts, part)
	}
	if anyOne {
		u.Condition = model.AnyOf(parts...)
	} else {
		u.Condition = model.AllOf(parts...)
	}
	if u.recovers && len(u.before) == 0 {
		u.Stop(u.At, "it is a recovery unit that follows no other, so nothing says when it should run")
	}
	if u.kind == "jdj" {
		u.readJudgment()
	}
	u.Condition = model.AllOf(u.Condition, r.waitConditions(u))
}

// A judgment job becomes a job that fails when its test holds. Its dependent unit follows that failure,
// and the main line follows its success or the dependent unit's.
func (l link) condition(to *unit) *model.Condition {
	d := model.Dependency{At: l.at, Name: l.name, IfIdle: model.RunsAnyway}
	if l.from == nil {
		d.Problem = "its jobnet has no such unit"
		return model.When(d)
	}
	d.On = l.from.Unit
	judges := l.from.kind == "jdj"
	switch {
	case l.conditional && !judges:
		d.Problem = "the link is conditional, and that unit is no judgment job"
	case judges && to.recovers && !l.from.recovers && !l.conditional:
		d.Problem = "a judgment job's failure stands for its test here, so no recovery unit can follow it"
	case l.conditional || to.recovers && !l.from.recovers:
		d.Outcome = model.Failed
	case judges:
		var dependents []*model.Condition
		for _, dependent := range l.from.dependents {
			dependents = append(dependents, implied(dependent, l.at))
		}
		return model.AnyOf(model.When(d), model.AllOf(dependents...))
	}
	return model.When(d)
}

func implied(on *unit, at draft.Place) *model.Condition {
	return model.When(model.Dependency{At: at, On: on.Unit, Name: on.name, IfIdle: model.RunsAnyway, Implied: true})
}

// readJudgment writes a judgment job's test as a script.
func (u *unit) readJudgment() {
	test := u.find("ej")
	var holds string
	switch comparison := cmp.Or(test.value, "gt"); comparison {
	case "ef":
		holds = "[ -e " + model.ShellPath(u.get("ejf")) + " ]"
	case "nf":
		holds = "[ ! -e " + model.ShellPath(u.get("ejf")) + " ]"
	case "gt", "ge", "lt", "le", "eq", "ne":
		holds = fmt.Sprintf(`[ "$code" -%s %d ]`, comparison, u.number("ejc", 0))
	case "ri", "ro":
		holds = fmt.Sprintf(`[ "$code" -%s %d ] && [ "$code" -%s %d ]`,
			u.choice("ejm", "ge", "gt"), u.number("ejl", 0), u.choice("eju", "le", "lt"), u.number("ejh", 0))
		if comparison == "ro" {
			holds = "! { " + holds + "; }"
		}
	default:
		u.Stop(test.at, "its test, ej=%.4s, is of a macro variable, which has no value here", test.value)
		return
	}
	judged := u.judged()
	if judged == nil || judged.Command == nil || judged.Command.Windows || strings.HasPrefix(judged.Command.Line, "#!") {
		u.Stop(u.At, "its test carries over only after one Unix job, whose script can pass on its exit code")
		return
	}
	u.Host = judged.Host
	u.Command = &model.Command{
		Setup: []string{"# This fails when the test holds, which starts the dependent unit and does not fail the job set."},
		Line:  "if " + holds + "; then exit 1; fi",
	}
	if strings.Contains(holds, "$code") {
		judged.Command.OutputsCode = true
		u.Command.Setup = append(u.Command.Setup, `code=$(tail -n 1 "$TEJUN_INPUT")`)
		if u.before[0].from != judged {
			u.Condition = model.AllOf(u.Condition, implied(judged, u.At))
		}
	}
}

// choice is a parameter that has one of two values, of which the first is the default.
func (u *unit) choice(key, usual, other string) string {
	if u.get(key) == other {
		return other
	}
	return usual
}

// judged returns the unit whose end a judgment job tests: the one before it, or before a row of judgment jobs.
func (u *unit) judged() *unit {
	const longestRow = 1000
	for range longestRow {
		if len(u.before) != 1 || u.before[0].from == nil {
			return nil
		}
		u = u.before[0].from
		if u.kind != "jdj" {
			return u
		}
	}
	return nil
}

// waitConditions reads eun, with which a unit waits for units of other jobnets.
func (r *Reader) waitConditions(u *unit) *model.Condition {
	var parts []*model.Condition
	for _, p := range u.all("eun") {
		d := model.Dependency{At: p.at, Name: p.value, IfIdle: model.UsesLastRun}
		if on := r.resolve(u, p.value); on == nil || on.kind == "g" {
			d.Problem = "it is in none of the files"
		} else {
			d.On = on.Unit
		}
		parts = append(parts, model.When(d))
	}
	if u.get("mm") == "or" {
		return model.AnyOf(parts...)
	}
	return model.AllOf(parts...)
}

// resolve finds a unit by its path. A file has no names above its top unit, so a full path may have more at its start.
func (r *Reader) resolve(from *unit, name string) *unit {
	if !strings.HasPrefix(name, "/") {
		return r.byPath[path.Join(path.Dir(from.path), name)]
	}
	for name != "" {
		if found := r.byPath[name]; found != nil {
			return found
		}
		_, rest, _ := strings.Cut(name[1:], "/")
		name = strings.TrimSuffix("/"+rest, "/")
	}
	return nil
}
