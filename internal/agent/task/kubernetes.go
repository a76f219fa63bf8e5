package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/task/kube"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func (t *run) kubernetes(ctx context.Context) error {
	task := t.Task.Kubernetes
	work := kube.Work{Task: task, Env: t.variables(task.Env), Timeout: t.Timeout, IsSecret: t.mask.Matches}
	if t.Resumes != nil {
		return t.resumeJob(ctx, work)
	}

	namespace, err := t.runner.config.namespaceFor(task.Namespace, task.ServiceAccount)
	if err != nil {
		return err
	}
	start := JobTrace{StartedAt: time.Now(), Pool: t.Pool, Secrets: t.secretDigests()}
	job, err := t.runner.job(namespace, t.AttemptID)
	if err == nil {
		err = t.Remember(Trace{Namespace: namespace, Job: &start})
	}
	if err != nil {
		return aborted("%v", err)
	}
	recorder := t.newJobRecorder(JobMark{}, 0)
	defer recorder.close()
	return t.takeJobOutcome(ctx, job.Run(ctx, work, recorder), recorder)
}

// namespaceFor returns where a task runs, if the agent's flags allow that and its service account.
func (c Config) namespaceFor(wanted, serviceAccount string) (string, error) {
	if len(c.Namespaces) == 0 {
		return "", aborted("this agent runs no Kubernetes Jobs: start it with --allow-namespace")
	}
	namespace := cmp.Or(wanted, c.Namespaces[0])
	if !slices.Contains(c.Namespaces, namespace) {
		return "", aborted("the namespace %q is not in this agent's --allow-namespace (%s)",
			namespace, strings.Join(c.Namespaces, ", "))
	}
	allows := func(allowed string) bool { return allowed == serviceAccount || allowed == namespace+"/"+serviceAccount }
	if serviceAccount != "" && serviceAccount != "default" && !slices.ContainsFunc(c.ServiceAccounts, allows) {
		return "", aborted("the service account %s/%s is not in this agent's --allow-service-account", namespace, serviceAccount)
	}
	return namespace, nil
}

func (t *run) takeJobOutcome(ctx context.Context, outcome kube.Outcome, log kube.Recorder) error {
	if outcome.Left != nil {
		log.Note(outcome.Left.Error())
	}
	if outcome.End != nil {
		return t.takeContainerEnd(outcome.End)
	}
	cause := cmp.Or(context.Cause(ctx), aborted("%v", outcome.Failure))
	if outcome.Left != nil { // also after a timeout, whose retry would run beside the pod
		return inDoubt("%v; %v", cause, outcome.Left)
	}
	return cause
}

func (t *run) takeContainerEnd(end *kube.End) error {
	t.result.ExitCode = &end.Code
	fault := fmt.Errorf("TEJUN_OUTPUT must stay under %d bytes, which is all that Kubernetes keeps of it in this pod", end.OutputLimit)
	if len(end.Output) < end.OutputLimit {
		fault = parseOutput(end.Output, &t.result)
	}
	if end.Code != 0 {
		return failed("%s", end.Reason)
	}
	return fault
}

// job names the Job after the attempt, so that it cannot be made twice, and is found after a crash.
func (r *Runner) job(namespace string, id wire.AttemptID) (*kube.Job, error) {
	cluster, err := r.cluster()
	if err != nil {
		return nil, fmt.Errorf("cannot use Kubernetes: %w", err)
	}
	return cluster.Job(namespace, fmt.Sprintf("tejun-%s-%.8s", id.Key(), r.process)), nil
}

func (r *Runner) deleteJob(ctx context.Context, namespace string, id wire.AttemptID) error {
	job, err := r.job(namespace, id)
	if err != nil {
		return err
	}
	return job.Delete(ctx)
}
