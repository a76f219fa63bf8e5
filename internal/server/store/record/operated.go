package record

import "github.com/tejun-scheduler/tejun/internal/rules/engine"

type directive struct {
	Hold      *why       `json:"hold,omitempty"`
	Skip      *why       `json:"skip,omitempty"`
	Release   bool       `json:"release,omitempty"`
	Values    values     `json:"values,omitempty"`
	Approvals []approval `json:"approvals,omitempty"`
}

func directiveOf(d engine.Directive) directive {
	return directive{whyOf(d.Hold), whyOf(d.Skip), d.Release, valuesOf(d.Values), each(d.Approvals, approvalOf)}
}

func (s directive) read() engine.Directive {
	return engine.Directive{
		Hold: s.Hold.read(), Skip: s.Skip.read(), Release: s.Release,
		Values: s.Values.read(), Approvals: each(s.Approvals, approval.read),
	}
}

type approval struct {
	Path   string `json:"path"`
	Role   string `json:"role"`
	Prompt string `json:"prompt,omitempty"`
}

func approvalOf(a engine.Approval) approval { return approval(a) }

func (s approval) read() engine.Approval { return engine.Approval(s) }

type reopening struct {
	Path      string `json:"path"`
	NewValues bool   `json:"new_values,omitempty"`
}

type failure struct {
	Request int64          `json:"request"`
	TellAt  engine.Instant `json:"tell_at,omitempty"`
}
