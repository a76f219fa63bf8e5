package wire

import "strconv"

// MaxChunk is the most bytes of a log or a transfer that one call carries.
const MaxChunk = 1 << 20

// The headers of the calls that carry plain bytes.
const (
	// HeaderLogOffset says how many bytes the task wrote before the log that is served, Range aside.
	HeaderLogOffset = "Tejun-Log-Offset"
	// HeaderLogAttempt says which attempt's log a reply holds.
	HeaderLogAttempt = "Tejun-Log-Attempt"
	// HeaderLastChunk is "true" on the chunk that ends a transfer.
	HeaderLastChunk = "Tejun-Last-Chunk"
)

// A Chunk is part of a transfer. The last holds none of the bytes, but what to check them by.
type Chunk struct {
	Number int64 // from 0
	Data   []byte
	Last   bool
}

// Key names an attempt in a file's name.
func (id AttemptID) Key() string {
	return strconv.FormatInt(id.Request, 10) + "-" + strconv.Itoa(id.Attempt)
}

// A Claim is an attempt, with the process that says that it holds it.
type Claim struct {
	Process string `json:"process" required:"true"`
	AttemptID
}

// A LogQuery chooses what GET /v1/requests/{id}/log returns.
type LogQuery struct {
	Attempt int   `json:"attempt,omitempty" minimum:"1" doc:"Default: the latest."`
	Follow  bool  `json:"follow,omitempty" doc:"Go on until the attempt has ended."`
	From    int64 `json:"from,omitempty" minimum:"0" doc:"Leave out the task's first bytes, this many."`
	Tail    int64 `json:"tail,omitempty" minimum:"1" doc:"Start no more than this many bytes before the present end."`
}
