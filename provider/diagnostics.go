package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// locate finds a fault in a document, and restates it in Terraform's names.
func locate(s *shape.Shape, doc shape.Document, fault spec.Fault) (shape.Place, string) {
	place := s.Locate(fault.Location, doc)
	fault.Location = place.String()
	return place, fault.Error()
}

// diagnose reports an error, if there is one. Each fault of a 422 goes on its own attribute of the
// document that was sent.
func diagnose(summary string, err error, s *shape.Shape, sent shape.Document) (diags diag.Diagnostics) {
	if err == nil {
		return nil
	}
	problem, is := errors.AsType[*wire.Problem](err)
	if !is || len(problem.Errors) == 0 {
		diags.AddError(summary, err.Error())
		return diags
	}
	for _, fault := range problem.Errors {
		if place, detail := locate(s, sent, fault); len(place) > 0 {
			diags.AddAttributeError(place.Path(), summary, detail)
		} else {
			diags.AddError(summary, fault.Error())
		}
	}
	return diags
}

// cannot reports an error, if there is one, in doing something to a definition.
func (c *collection) cannot(verb string, doc shape.Document, err error) diag.Diagnostics {
	return diagnose("Cannot "+verb+" "+c.kind.Noun()+" "+doc.Text("name"), err, c.shape, doc)
}

// invalid is the error that some faults make: nil for none.
func invalid(faults []spec.Fault) error {
	if len(faults) == 0 {
		return nil
	}
	return wire.Invalid(faults...)
}
