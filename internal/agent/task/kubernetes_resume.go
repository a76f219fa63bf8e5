package task

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/task/kube"
	"github.com/tejun-scheduler/tejun/internal/common/secret"
)

// markEvery bounds what is read twice after a crash, well below the size at which a node rotates a log.
const markEvery = 1 << 20

// A JobTrace is what the agent's next start needs, besides the assignment, to go on with a Kubernetes Job.
type JobTrace struct {
	StartedAt time.Time `json:"started_at"`
	Pool      string    `json:"pool"`
	Secrets   []string  `json:"secrets,omitempty"` // digests, under a key that is never on disk
}

// A JobMark ties a place in the pod's log to one in the attempt's. Until the next mark, the attempt's log
// has only the pod's lines, so its length tells how many of their bytes it has.
type JobMark struct {
	kube.Progress
	Offset int64 `json:"offset"`
	Ahead  int64 `json:"ahead,omitempty"` // bytes past the cursor that the attempt's log had before Offset
}

// A Resumption is a Kubernetes Job that an earlier process in this data directory has left.
type Resumption struct {
	JobTrace
	namespace string
	mark      JobMark
	logLength int64
}

// ResumptionOf returns nil for an attempt that cannot outlive its agent.
func ResumptionOf(traces []Trace, logLength int64) *Resumption {
	var r *Resumption
	for _, trace := range traces {
		switch {
		case trace.Job != nil:
			r = &Resumption{JobTrace: *trace.Job, namespace: trace.Namespace, logLength: logLength}
		case r == nil || trace.JobMark == nil:
		case trace.JobMark.Offset <= logLength:
			r.mark = *trace.JobMark
		default: // the crash took the end of the log
			r.mark.Pod = trace.JobMark.Pod
		}
	}
	return r
}

// elapsed is how much of its timeout the attempt had used before this process took it up.
func (r *Resumption) elapsed() time.Duration {
	if r == nil {
		return 0
	}
	return max(time.Since(r.StartedAt), 0)
}

// resumeJob never makes the Job: one that is not there may have run.
func (t *run) resumeJob(ctx context.Context, work kube.Work) error {
	job, err := t.runner.job(t.Resumes.namespace, t.AttemptID)
	if err != nil {
		return t.notBegun(err)
	}
	recorder := t.resumeRecorder(t.Resumes)
	defer recorder.close()
	known := t.secretDigests()
	if slices.ContainsFunc(t.Resumes.Secrets, func(digest string) bool { return !slices.Contains(known, digest) }) {
		failure := fmt.Errorf("a secret of %s changed while the agent was down, so its log and output cannot be masked", job)
		return t.takeJobOutcome(ctx, kube.Outcome{Failure: failure, Left: job.Delete(context.WithoutCancel(ctx))}, recorder)
	}
	return t.takeJobOutcome(ctx, job.Follow(ctx, work, t.Resumes.mark.Progress, recorder), recorder)
}

func (t *run) secretDigests() (digests []string) {
	for _, text := range t.Secrets {
		digest := hmac.New(sha256.New, t.SealKey)
		digest.Write([]byte(text))
		digests = append(digests, hex.EncodeToString(digest.Sum(nil)[:16]))
	}
	return digests
}

// A jobRecorder writes a Job's log, and marks in the journal how far that has come.
type jobRecorder struct {
	mask     secret.Mask
	remember func(Trace) error

	mu       sync.Mutex
	progress kube.Progress
	pod      *secret.MaskWriter // into log
	log      *resumedLog
	unmarked int64 // bytes of the pod's since the last mark
	partial  int64 // bytes of the pod's past the cursor
}

func (t *run) newJobRecorder(from JobMark, logLength int64) *jobRecorder {
	log := &resumedLog{to: t.unmaskedLog, length: logLength, repeated: from.Ahead + logLength - from.Offset}
	return &jobRecorder{mask: t.mask, remember: t.Remember, progress: from.Progress, pod: t.mask.Writer(log), log: log}
}

// resumeRecorder marks at once, since an earlier mark may lie in a part of the log that the crash took.
func (t *run) resumeRecorder(from *Resumption) *jobRecorder {
	recorder := t.newJobRecorder(from.mark, from.logLength)
	recorder.mark(0)
	return recorder
}

func (r *jobRecorder) Pod(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.Pod = name
	r.mark(0)
}

func (r *jobRecorder) Output(text []byte, after *kube.Cursor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.log.taken
	_, _ = r.pod.Write(text) // the pod goes on even if its log cannot
	r.unmarked, r.partial = r.unmarked+int64(len(text)), r.partial+r.log.taken-before
	if after == nil {
		return
	}
	r.progress.Log, r.partial = *after, 0
	if r.unmarked >= markEvery {
		r.mark(0)
	}
}

// Note marks before it writes, so that its own bytes are never counted as the pod's.
func (r *jobRecorder) Note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	line := "tejun: " + r.mask.Text(text) + "\n"
	r.mark(int64(len(line)))
	r.log.append([]byte(line))
}

func (r *jobRecorder) mark(noteLength int64) {
	r.unmarked = 0
	mark := JobMark{Progress: r.progress, Offset: r.log.length + noteLength, Ahead: r.log.repeated + r.partial}
	_ = r.remember(Trace{JobMark: &mark}) // a full disk must not stop the Job
}

func (r *jobRecorder) close() { _ = r.pod.Close() }

// A resumedLog leaves out the bytes that an earlier process has written already.
type resumedLog struct {
	to       io.Writer
	length   int64 // of the attempt's log
	repeated int64 // how many of the next bytes it has
	taken    int64 // by Write, repeated or not
}

func (l *resumedLog) Write(p []byte) (int, error) {
	known := min(l.repeated, int64(len(p)))
	l.repeated, l.taken = l.repeated-known, l.taken+int64(len(p))
	l.append(p[known:])
	return len(p), nil
}

func (l *resumedLog) append(p []byte) {
	if len(p) > 0 {
		n, _ := l.to.Write(p) // the agent knows of its own log's failures
		l.length += int64(n)
	}
}
