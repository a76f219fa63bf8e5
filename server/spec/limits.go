package spec

// The limits. Past one comes a refusal that names it or, in mid-run, ABORTED.
const (
	MaxBodyBytes     = 4 << 20
	MaxSteps         = 10_000
	MaxDepth         = 32
	MaxListItems     = 100_000
	MaxRunRequests   = 1_000_000
	MaxOutputBytes   = 16 << 20
	MaxVariableBytes = 64 << 10 // a longer list or value is left out of a process's environment
)

// The defaults that more than one package applies.
const (
	DefaultApplication = "default"
	DefaultPool        = "default"
	DefaultPriority    = 4
)
