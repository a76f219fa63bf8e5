package forecast

import (
	"cmp"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An Obstacle is the first cause of a step's not happening: a request, in any run, and what is the matter with it.
type Obstacle struct {
	step
	Why *reason.Reason
}

// IsStuck reports whether the definitions alone make the request wait for ever.
func (o *Obstacle) IsStuck() bool {
	return o.Why.Has(reason.NeedNotScheduled, reason.NeedNotReached, reason.NeedEnds, reason.WaitsInCircle)
}

// obstacle follows what a request waits for, or failed of, to its beginning.
func (f *Forecast) obstacle(t step) *Obstacle {
	if known := f.obstacles[t.node]; known != nil {
		return known
	}
	f.obstacles[t.node] = &Obstacle{t, reason.WaitsInCircle.With()} // if the search comes round
	found := f.findObstacle(t)
	f.obstacles[t.node] = found
	return found
}

func (f *Forecast) findObstacle(t step) *Obstacle {
	n := t.node
	for at := n; at != nil && !n.State.Ended(); at = at.Above() {
		if at.Order == engine.OrderHold {
			return &Obstacle{step{t.run, at}, reason.Explain(reason.IsOnHold.With(), at.Reason)}
		}
	}
	if cause := engine.Causes(n)[0]; cause != n {
		return f.obstacle(step{t.run, cause})
	}
	switch unmet := n.Unmet(); {
	case t.hasEnded():
		return &Obstacle{t, reason.HasEndedAs.With(n.State)}
	case n.State.Ended():
		return &Obstacle{t, reason.Explain(reason.EndsAs.With(n.State), n.Reason)}
	case len(unmet) > 0:
		return f.needObstacle(t, unmet[0])
	case n.AwaitsLock():
		_, rivals := f.locks.Obstacle(n.ID)
		if len(rivals) > 0 && f.byID[rivals[0]] != nil && rivals[0] != t.ID() {
			return f.obstacleOfRun(f.byID[rivals[0]])
		}
	case n == t.Root() && t.Gated() && !t.Header.Ordered && len(f.lineOf(t.Header.Trigger).active) > 0:
		return f.obstacleOfRun(f.lineOf(t.Header.Trigger).active[0])
	case n.Phase == engine.PhaseQueued && n.Reason == nil:
		return &Obstacle{t, reason.NoAgentForIt.With()}
	}
	return &Obstacle{t, cmp.Or(n.Reason, reason.TooFarAhead.With(horizonDays))}
}

func (f *Forecast) obstacleOfRun(r *run) *Obstacle { return f.obstacle(step{r, r.Root()}) }

func (f *Forecast) needObstacle(t step, needed need.Need) *Obstacle {
	name := engine.JoinPath(needed.Name, needed.Step)
	latest, _ := f.followed(needed.Subject)
	r := f.byID[latest.Run]
	if latest.Run == 0 {
		r = f.runThatHas(needed.Subject)
	}
	switch {
	case r == nil && latest.Run == 0:
		return &Obstacle{t, reason.NeedNotScheduled.With(name, needed.BusinessDate, needed.Name)}
	case r != nil && latest.Request != 0 && !latest.State.Passed():
		return f.obstacle(step{r, r.Node(latest.Request)})
	case r != nil && r.Root().State != spec.Succeeded && (latest.State == "" || needed.MetBy(latest)):
		return f.obstacleOfRun(r)
	case latest.State == "":
		return &Obstacle{t, reason.NeedNotReached.With(name, needed.BusinessDate)}
	}
	return &Obstacle{t, reason.NeedEnds.With(name, needed.BusinessDate, latest.State)}
}

// runThatHas returns a run of a subject's date that has the subject somewhere in its flow, or nil.
func (f *Forecast) runThatHas(subject need.Subject) *run {
	for _, t := range f.providers[subject.Ref] {
		if roots := f.needs.executions[need.Subject{Ref: t.Ref(), BusinessDate: subject.BusinessDate}]; len(roots) > 0 {
			return roots[len(roots)-1].run
		}
	}
	return nil
}

// Explain says why a step cannot happen, and names the step to blame, to a reader.
func (o *Obstacle) Explain(t *Step, reader Reader) (why *reason.Reason, blame string) {
	switch {
	case !reader.reads(o.run):
		return reason.WaitsOnOtherRun.With(), ""
	case o.node == t.node || o.run == t.run && o.node == o.Root():
		return o.Why, o.Name()
	case o.run == t.run && isBelow(o.node, t.node):
		return reason.Because.With(o.Name(), o.Why), o.Name()
	}
	return reason.WaitsOnBlocked.With(o.Name(), o.Why), o.Name()
}

func isBelow(n, above *engine.Node) bool {
	for n != nil && n != above {
		n = n.Above()
	}
	return n != nil
}

// Gist says in a few words why a request is stuck, with no date.
func (o *Obstacle) Gist() string {
	switch args := o.Why.Args; o.Why.Code {
	case reason.NeedNotScheduled:
		return args[2].Text + " does not run then"
	case reason.NeedNotReached:
		return args[0].Text + " is not reached then"
	case reason.NeedEnds:
		return args[0].Text + " ends " + args[2].Text + " then"
	}
	return o.Why.Error()
}
