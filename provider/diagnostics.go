package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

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

var versionGiven = spec.Fault{Location: "version", Message: "is set by the server"}

// invalidAt is for the calls that skip the framework. It puts each fault of a definition on its own attribute.
func (c *collection) invalidAt(doc shape.Document, faults []spec.Fault) (diags []*tfprotov6.Diagnostic) {
	for _, fault := range faults {
		place, detail := locate(c.shape, doc, fault)
		diags = append(diags, &tfprotov6.Diagnostic{
			Severity: tfprotov6.DiagnosticSeverityError, Summary: "Invalid " + c.kind.Noun(),
			Detail: detail, Attribute: place.AttributePath(),
		})
	}
	return diags
}

func oneError(summary, detail string) []*tfprotov6.Diagnostic {
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: summary, Detail: detail}}
}
