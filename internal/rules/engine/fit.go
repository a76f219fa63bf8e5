package engine

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A step whose restart_mode is ask keeps its earlier result only if it receives what it received
// then. Otherwise an operator decides: a report of yesterday's rows is wrong, and so is a second payment.

// unknownDigest stands for the digest of an unknown value.
const unknownDigest = "?"

// noteReceived records a digest of each value that a new request is handed, for a later restart to compare.
func (r *Run) noteReceived(n *Node) {
	n.edit().Marks |= MarkReceived
	for name, value := range r.handed(n) {
		if n.detail().Received == nil {
			n.editDetail().Received = map[string]string{}
		}
		n.editDetail().Received[name] = r.digest(value)
	}
}

// handed returns the values that a request's step binds, and those from above that it or a step below it takes.
func (r *Run) handed(n *Node) Values {
	var values Values
	if b := n.unit.bindings; b != nil {
		values, _ = r.expandValues(n.parent, b.Values, b.ListValues) // a failure aborts it when it receives them
	}
	inJob := n.unit.options == nil
	for at := n; at.parent != nil && at.unit.passValues && (!inJob || at.unit.options == nil); at = at.parent {
		for name, value := range at.parent.detail().Values {
			_, takes := n.unit.takes[name]
			if _, shadowed := values[name]; !shadowed && (takes || inJob) {
				if values == nil {
					values = Values{}
				}
				values[name] = value
			}
		}
	}
	return values
}

func (r *Run) digest(value Value) string {
	plain, err := r.opened(value)
	if value.Unknown || err != nil {
		return unknownDigest
	}
	if long := r.longList(value.List); long != nil && !value.Secret {
		return hex.EncodeToString(r.world.Digest([]byte(long.Digest()))[:8])
	}
	var text []byte
	for _, item := range plain.Items() {
		text = append(binary.AppendUvarint(text, uint64(len(item))), item...)
	}
	return hex.EncodeToString(r.world.Digest(text)[:8])
}

// misfit says how what a request receives differs from what an earlier one did, or is nil.
func (r *Run) misfit(n, old *Node) *reason.Reason {
	if !n.unit.asks || !old.State.Passed() || old.State == spec.Skipped {
		return nil
	}
	var differs *reason.Reason
	unknown := isUnknownList(r.input(n))
	if now, then := r.input(n), old.run.input(old); !unknown && !sameList(now, then) {
		differs = reason.InputDiffers.With(len(then), len(now))
	}
	now, then := n.detail().Received, old.detail().Received
	names := slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(then)))
	for _, name := range distinct(names) {
		switch {
		case now[name] == unknownDigest:
			unknown = true
		case now[name] == then[name]:
		case old.marked(MarkReceived) || r.isNewValue(name): // a result from before the upgrade has no digests
			differs = besides(differs, reason.ValueDiffers.With(name))
		}
	}
	if differs == nil && unknown {
		return ErrUnknown
	}
	return differs
}

// isNewValue reports whether the restart that made the run changed a value.
func (r *Run) isNewValue(name string) bool {
	return r.Header.Restart != nil && slices.Contains(r.Header.Restart.NewValues, name)
}

// sameList does not read a list that both share.
func sameList(a, b []string) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// askOperator holds a request whose earlier result does not fit.
func (r *Run) askOperator(n *Node, differs *reason.Reason) {
	n.edit().Marks |= MarkUnfit
	if !r.waitsForUnknown(n, differs) {
		r.hold(n, reason.ResultUnfit.With(differs))
	}
}

// Unfit reports whether a request is on hold because its earlier result does not fit. To resume it is to run it again.
func (r *Record) Unfit() bool { return r.marked(MarkUnfit) && r.Phase != PhaseEnded }

// redo has a step whose earlier result does not fit run again, once the approvals before it are given anew.
func (r *Run) redo(n *Node, call Call) error {
	if !call.MayExecute {
		return wire.Forbidden(call.User, access.Execute, r.Header.Runnable.Ref().String())
	}
	trail, err := r.trailTo(n)
	if err != nil {
		return err
	}
	n.edit().Marks = n.Marks&^MarkUnfit | MarkRedone
	n.editDetail().Approvals = approvalsOf(approvalsBefore(trail))
	r.addCauser(call.User)
	r.order(n, OrderNone, nil)
	return nil
}
