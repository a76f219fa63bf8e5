package spec

// A State is where a request stands.
type State string

// The states. Those from Succeeded on are end states, which never change.
const (
	Waiting     State = "WAIT"
	Ready       State = "READY"
	Blocked     State = "BLOCKED"
	Running     State = "RUNNING"
	Holding     State = "HOLDING"
	Hold        State = "HOLD"
	Cancelling  State = "CANCELLING"
	Terminating State = "TERMINATING"
	Completed   State = "COMPLETED"
	Succeeded   State = "SUCCEEDED"
	Warning     State = "WARNING"
	Error       State = "ERROR"
	Aborted     State = "ABORTED"
	Expired     State = "EXPIRED"
	Cancelled   State = "CANCELLED"
	Terminated  State = "TERMINATED"
)

// States lists every state.
var States = []State{
	Waiting, Ready, Blocked, Running, Holding, Hold, Cancelling, Terminating, Completed,
	Succeeded, Warning, Error, Aborted, Expired, Cancelled, Terminated,
}

// Ended reports whether s is an end state.
func (s State) Ended() bool {
	return s.Passed() || s.Failed() || s == Expired || s == Cancelled || s == Terminated
}

// Passed reports whether the work was done: SUCCEEDED or WARNING.
func (s State) Passed() bool { return s == Succeeded || s == Warning }

// Failed reports whether s is ERROR or ABORTED.
func (s State) Failed() bool { return s == Error || s == Aborted }
