// Package script is the process that runs one javascript task. Any program that links it becomes
// that process when it is started with Variable set.
package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Variable is set in the environment of a program that is to run the Job on its standard input.
const Variable = "TEJUN_INTERNAL_JAVASCRIPT"

// MemoryLimit is the most that a script may hold.
const MemoryLimit = 512 << 20

// A Job is a script with all that it may know.
type Job struct {
	Source  string
	User    host.User
	Values  map[string]spec.Value
	ID      wire.AttemptID
	Setting wire.Setting
}

// An End is what a script returned, or the fault that stopped it.
type End struct {
	State          spec.State
	Message, Fault string
	Output         []string
}

// A message is one line of the process's standard output.
type message struct {
	Log []byte `json:",omitempty"`
	End *End   `json:",omitempty"`
}

func init() {
	if os.Getenv(Variable) == "" {
		return
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(in io.Reader, out io.Writer) error {
	var job Job
	if err := json.NewDecoder(in).Decode(&job); err != nil {
		return err
	}
	// The system's limit, with room for the runtime, stops one huge allocation. The watch stops the rest.
	if err := host.Confine(&job.User, 2*MemoryLimit); err != nil {
		return err
	}
	debug.SetMemoryLimit(MemoryLimit * 3 / 4)
	go watchMemory()
	messages := logWriter{json.NewEncoder(out)}
	return messages.Encode(message{End: new(evaluate(&job, messages))})
}

func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(20 * time.Millisecond) {
		metrics.Read(sample)
		if sample[0].Value.Uint64() > MemoryLimit {
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
	}
}

// A logWriter sends short messages, so that a huge line costs the agent no memory.
type logWriter struct{ *json.Encoder }

func (w logWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		next := min(n+32<<10, len(p))
		n, err = next, w.Encode(message{Log: p[n:next]})
	}
	return n, err
}

// Listen copies what the process prints to log, and returns its end: nil if it died first.
func Listen(stdout io.Reader, log io.Writer) (end *End, err error) {
	for messages := json.NewDecoder(stdout); ; {
		var next message
		if err := messages.Decode(&next); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return end, nil
		} else if err != nil {
			return nil, err
		}
		_, _ = log.Write(next.Log) // the script goes on even if its log cannot
		end = next.End
	}
}
