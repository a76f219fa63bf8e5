package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Progress is how far a Job has been followed.
type Progress struct {
	Pod string `json:"pod,omitempty"` // its first, and the only one that counts
	Log Cursor `json:"log,omitzero"`
}

// A Recorder takes what is seen of a Job, from more than one goroutine.
type Recorder interface {
	Pod(name string)
	// Output takes a line of the container's log, or a part of a long one. The cursor is nil in the middle of a line.
	Output(text []byte, after *Cursor)
	// Note takes a line of Tejun's own.
	Note(text string)
}

// An Outcome is how a Job has ended. It has either an End or a Failure.
type Outcome struct {
	End     *End
	Failure error // why there is no verdict
	Left    error // why the Job may not have stopped, or may not be deleted
}

// Run makes the Job, and follows it.
func (j *Job) Run(ctx context.Context, work Work, to Recorder) Outcome {
	restricted, err := j.isRestricted(ctx)
	var job *batch.Job
	if err == nil {
		job, _, err = manifest(j.name, work, restricted)
	}
	if err != nil {
		return Outcome{Failure: fmt.Errorf("cannot make %s: %w", j, err)}
	}
	if err := retry(ctx, patience, func(ctx context.Context) error { return j.create(ctx, j.batch, "jobs", job) }); err != nil {
		outcome := Outcome{Failure: fmt.Errorf("cannot make %s: %w", j, err)}
		if left := j.Delete(context.WithoutCancel(ctx)); isTransient(err) { // a try whose reply was lost may have made it
			outcome.Left = left
		}
		return outcome
	}
	return j.Follow(ctx, work, Progress{}, to)
}

// Follow copies the log of a Job that has been made until its container exits, and deletes the Job.
func (j *Job) Follow(ctx context.Context, work Work, from Progress, to Recorder) (outcome Outcome) {
	w := &watch{job: j, work: work, to: to, pod: from.Pod, log: newFollower(j, from.Log, to)}
	defer w.log.stop()
	outcome.End, outcome.Failure = w.untilEnd(ctx)
	if w.last.exited {
		w.log.finish()
	}
	// This comes at once for a pod that is being stopped: a Job that was suspended could get a second one.
	outcome.Left = j.Delete(context.WithoutCancel(ctx))
	if outcome.Left == nil {
		w.log.drain()
	}
	return outcome
}

// isRestricted reports whether the namespace admits only pods that meet the strictest Pod Security Standard.
// An agent that may not read it takes it for one that does not.
func (j *Job) isRestricted(ctx context.Context) (bool, error) {
	var namespace core.Namespace
	err := retry(ctx, patience, func(ctx context.Context) error {
		return j.core.Get().Resource("namespaces").Name(j.namespace).Timeout(callTimeout).Do(ctx).Into(&namespace)
	})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return namespace.Labels["pod-security.kubernetes.io/enforce"] == "restricted", err
}

// create takes an object that is there already for its own, whose reply was lost.
func (j *Job) create(ctx context.Context, client *rest.RESTClient, resource string, object any) error {
	err := j.call(client, http.MethodPost, resource).Body(object).Do(context.WithoutCancel(ctx)).Error()
	if apierrors.IsAlreadyExists(err) && !apierrors.IsUnexpectedServerError(err) { // the other is any bare 409
		return nil
	}
	return err
}

// A watch looks at a Job again and again.
type watch struct {
	job  *Job
	work Work
	to   Recorder
	log  *follower

	pod       string
	hasSecret bool
	seen      bool // the Job has been read
	last      status
}

func (w *watch) untilEnd(ctx context.Context) (*End, error) {
	lastWell, lastNews := time.Now(), ""
	// The first look is not cut short: a Job may have ended in time while its agent was away.
	for pace, looking := newPace(), context.WithoutCancel(ctx); ; looking = ctx {
		now := w.look(looking)
		if now.started {
			w.log.start(w.pod)
		}
		if now.news != "" && now.news != lastNews && ctx.Err() == nil {
			w.to.Note(now.news)
			lastNews = now.news
		}
		if !now.stuck {
			lastWell = time.Now()
		}
		switch limit := w.job.limits.Start; {
		case now.failure != "":
			return nil, fmt.Errorf("%s has no result: %s", w.job, now.failure)
		case now.end != nil:
			return now.end, nil
		case time.Since(lastWell) > limit:
			return nil, fmt.Errorf("%s has not started in %s: %s", w.job, limit, now.cause)
		}
		if err := pace.Wait(ctx); err != nil {
			return nil, err
		}
	}
}

// look reads the Job before its pod, so that a failed Job's pod is seen as it ended.
func (w *watch) look(ctx context.Context) status {
	var job batch.Job
	var pods []core.Pod
	err := w.job.call(w.job.batch, http.MethodGet, "jobs").Name(w.job.name).Do(ctx).Into(&job)
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) { // the other is a proxy's 404
		return status{failure: "it has been deleted"}
	}
	if err == nil {
		pods, err = w.job.pods(ctx)
	}
	if err != nil {
		// Whatever the error, the container runs on. An agent that was never able to look lacks a right.
		const news = "cannot read the Job, and will try again"
		return status{stuck: !w.seen && !isTransient(err), news: news + ": " + brief(err), cause: err.Error()}
	}
	w.seen, w.last = true, statusOf(&job, pods, w.pod, time.Now())
	if w.pod == "" && w.last.pod != "" {
		w.pod = w.last.pod
		w.to.Pod(w.pod)
	}
	if !w.hasSecret && !w.last.started && w.last.failure == "" {
		err := w.createSecret(ctx, &job)
		if err != nil && !isTransient(err) {
			return status{failure: "cannot make its Secret: " + err.Error()}
		}
		w.hasSecret = err == nil
	}
	return w.last
}

// createSecret comes after the Job, so that the Job owns it from the start. The kubelet waits for it.
func (w *watch) createSecret(ctx context.Context, owner *batch.Job) error {
	_, secret, err := manifest(w.job.name, w.work, false)
	if err != nil || len(secret.Data) == 0 {
		return err
	}
	secret.OwnerReferences = []meta.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: owner.Name, UID: owner.UID}}
	return w.job.create(ctx, w.job.core, "secrets", secret)
}

// brief words an error the same each time, so that an outage is one line of the log.
func brief(err error) string {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refusal.Error()
	}
	return "the API server does not answer"
}
