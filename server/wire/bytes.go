package wire

import "strconv"

// MaxChunk is the most bytes of a log or a transfer that one call carries.
const MaxChunk = 1 << 20

// The headers of the calls that carry plain bytes.
const (
	// HeaderLogOffset says where in all that the task wrote a reply's first byte stands.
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
