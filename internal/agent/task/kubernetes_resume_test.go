package task

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tejun-scheduler/tejun/internal/agent/task/kube"
	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An agent crashes again and again, and may lose the end of its log each time. The pod's lines are still all there, once.
func TestAResumedLogHasEachLineOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i, long := range rapid.SliceOfN(rapid.IntRange(0, 30), 1, 8).Draw(t, "lines") {
			lines = append(lines, fmt.Sprintf("%d hunter2 %s\n", i, strings.Repeat("x", long/30*markEvery)))
		}
		var log bytes.Buffer
		traces := []Trace{{Namespace: "default", Job: &JobTrace{}}}
		agent := &run{mask: secret.NewMask([]string{"hunter2"}), unmaskedLog: &log}
		agent.Remember = func(trace Trace) error {
			traces = append(traces, trace)
			return nil
		}
		const note = "tejun: news\n"
		for crashes := rapid.IntRange(0, 4).Draw(t, "crashes"); crashes >= 0; crashes-- {
			from := ResumptionOf(traces, int64(log.Len()))
			recorder := agent.resumeRecorder(from)
			next, end := from.mark.Log.Lines, len(lines)
			if crashes > 0 {
				end = rapid.IntRange(next, end).Draw(t, "end")
			}
			for ; next < end; next++ {
				if rapid.Bool().Draw(t, "note") {
					recorder.Note("news")
				}
				recorder.Output([]byte(lines[next]), &kube.Cursor{Time: time.Unix(1, 0), Lines: next + 1})
			}
			if crashes > 0 && rapid.Bool().Draw(t, "loses a line") {
				log.Truncate(bytes.LastIndexByte(bytes.TrimSuffix(log.Bytes(), []byte("\n")), '\n') + 1)
			}
		}
		got, want := strings.ReplaceAll(log.String(), note, ""), strings.ReplaceAll(strings.Join(lines, ""), "hunter2", "***")
		if got != want {
			t.Fatalf("the log is %.200q, not %.200q", got, want)
		}
	})
}

func TestAJobThatCannotBeTakenUpIsInDoubt(t *testing.T) {
	runner := newRunner(t, Config{Kubeconfig: t.TempDir() + "/absent"}, nil)
	for cause, setting := range map[string]wire.Setting{
		"cannot use Kubernetes": {},
		"--allow-os-user":       {OSUser: "stranger"},
		"scripts directory":     {ScriptsDir: "/elsewhere"},
	} {
		result := runner.Run(t.Context(), Attempt{
			Assignment: &wire.Assignment{Task: spec.Task{Kubernetes: &spec.Kubernetes{}}, Setting: &setting},
			Log:        io.Discard, Resumes: &Resumption{namespace: "default"},
		})
		if result.State != spec.Aborted || !result.InDoubt || !strings.Contains(result.Reason, cause) {
			t.Errorf("%s: got %+v", cause, result)
		}
	}
}
