package wire

import "time"

// A Note is what someone has written about a run, for those who come after.
type Note struct {
	Text         string    `json:"text"`
	By           string    `json:"by"`
	At           time.Time `json:"at"`
	Acknowledges bool      `json:"acknowledges,omitempty" doc:"It took the run off the list of what needs someone."`
}

// A NewNote adds a note to a run.
type NewNote struct {
	Text string `json:"text" required:"true"`
}

// A Why is the reason for a call that takes nothing else.
type Why struct {
	Reason string `json:"reason,omitempty" doc:"Why; it is recorded."`
}
