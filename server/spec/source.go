package spec

// A Source sets parameters of a job, or checks them. It has one of the five bodies.
type Source struct {
	At       string `json:"at,omitempty" enum:"submission,execution" doc:"When it is evaluated. Default: submission."`
	Override bool   `json:"override,omitempty" doc:"Replace a value that was submitted or bound."`

	Inline     *InlineSource     `json:"inline,omitempty" doc:"Values made from templates."`
	SQL        *SQLSource        `json:"sql,omitempty" doc:"Values from rows of (name, value). The query runs on the server."`
	Credential *CredentialSource `json:"credential,omitempty" doc:"Values from a credential, by name or by look-up."`
	Properties *PropertiesSource `json:"properties,omitempty" doc:"Values from the properties of targets."`
	Check      *CheckSource      `json:"check,omitempty" doc:"Sets nothing: it refuses, aborts or holds the job if values differ from these."`
}

// An InlineSource makes values from templates.
type InlineSource struct {
	Values     map[string]string   `json:"values,omitempty" template:"true" doc:"Values, by parameter."`
	ListValues map[string][]string `json:"list_values,omitempty" template:"true" doc:"Values of lists, by parameter."`
}

// A Query is SQL that the server runs.
type Query struct {
	Connection string   `json:"connection" required:"true" ref:"connections" doc:"The connection to use."`
	Query      string   `json:"query" required:"true" doc:"The SQL text. Nothing is substituted in it."`
	Args       []string `json:"args,omitempty" template:"true" doc:"Bound to the query's parameters, in order."`
}

// A SQLSource reads values from rows of (name, value).
type SQLSource struct {
	Query
	Names []string `json:"names,omitempty" doc:"The parameters that it sets. Default: each declared one that a row names."`
}

// A CredentialSource reads values from credentials.
type CredentialSource struct {
	Keys       map[string]string `json:"keys" required:"true" doc:"The credential's key for each parameter."`
	Name       string            `json:"name,omitempty" ref:"credentials" doc:"One credential, in place of a look-up."`
	Set        string            `json:"set,omitempty" doc:"Look up the credential of this set for each target."`
	Targets    []string          `json:"targets,omitempty" ref:"targets" template:"true" doc:"The targets to look up. Default: the job's own."`
	Containers []string          `json:"containers,omitempty" template:"true" doc:"The container for each target, or one for all."`
	Scope      string            `json:"scope,omitempty" enum:"system,user" doc:"system (default), or user: the submitter's own credentials."`
}

// A PropertiesSource reads values from the properties of targets.
type PropertiesSource struct {
	Keys    map[string]string `json:"keys" required:"true" doc:"The property for each parameter. A list gets one item per target."`
	Targets []string          `json:"targets,omitempty" ref:"targets" template:"true" doc:"The targets to read. Default: the job's own."`
}

// A CheckSource compares values with those expected.
type CheckSource struct {
	Values     map[string]string   `json:"values,omitempty" template:"true" doc:"The expected values, by parameter."`
	ListValues map[string][]string `json:"list_values,omitempty" template:"true" doc:"The expected lists, by parameter."`
	Action     string              `json:"action,omitempty" enum:"abort,hold" doc:"What a mismatch does at execution. Default: abort."`
}
