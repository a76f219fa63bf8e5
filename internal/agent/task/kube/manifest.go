package kube

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tejun-scheduler/tejun/server/spec"
)

const (
	jobLabel      = "tejun.io/job"
	containerName = "task"
	// keepFinished lets the cluster remove the Job of an agent that never comes back.
	keepFinished = 24 * time.Hour
)

// Work is what a Job is to do.
type Work struct {
	Task     *spec.Kubernetes
	Env      map[string]string
	Timeout  time.Duration
	IsSecret func(text string) bool
}

// manifest describes a Job that is never retried. A text that holds a secret goes in the Secret,
// since many may read Jobs and pods.
func manifest(name string, work Work, restricted bool) (*batch.Job, *core.Secret, error) {
	object := meta.ObjectMeta{Name: name, Labels: map[string]string{jobLabel: name, "app.kubernetes.io/managed-by": "tejun"}}
	b := builder{work: work, secret: &core.Secret{ObjectMeta: object, Data: map[string][]byte{}}}
	for _, variable := range slices.Sorted(maps.Keys(work.Env)) {
		b.addVariable(variable, work.Env[variable])
	}
	b.addVariable("TEJUN_OUTPUT", core.TerminationMessagePathDefault)
	command, args := b.words(work.Task.Command), b.words(work.Task.Args) // these may add variables
	container := core.Container{Name: containerName, Image: work.Task.Image, Command: command, Args: args, Env: b.env}
	if restricted { // elsewhere an image may need root
		container.SecurityContext = &core.SecurityContext{
			RunAsNonRoot:             new(true),
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &core.Capabilities{Drop: []core.Capability{"ALL"}},
			SeccompProfile:           &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
		}
	}
	if resources := work.Task.Resources; resources != nil {
		var err error
		if container.Resources.Requests, err = quantities("requests", resources.Requests); err != nil {
			return nil, nil, err
		}
		if container.Resources.Limits, err = quantities("limits", resources.Limits); err != nil {
			return nil, nil, err
		}
	}

	job := &batch.Job{ObjectMeta: object, Spec: batch.JobSpec{
		BackoffLimit:            new(int32(0)),
		PodReplacementPolicy:    new(batch.Failed),
		TTLSecondsAfterFinished: new(int32(keepFinished / time.Second)),
		Template: core.PodTemplateSpec{ObjectMeta: meta.ObjectMeta{Labels: object.Labels}, Spec: core.PodSpec{
			RestartPolicy:      core.RestartPolicyNever,
			ServiceAccountName: work.Task.ServiceAccount,
			Containers:         []core.Container{container},
		}},
	}}
	if work.Timeout > 0 { // the agent keeps the timeout; this is for one that has died
		job.Spec.ActiveDeadlineSeconds = new(int64((work.Timeout + time.Minute) / time.Second))
	}
	return job, b.secret, nil
}

type builder struct {
	work   Work
	env    []core.EnvVar
	secret *core.Secret
}

func (b *builder) addVariable(name, value string) {
	if !b.work.IsSecret(value) {
		b.env = append(b.env, core.EnvVar{Name: name, Value: literal(value)})
		return
	}
	key := strconv.Itoa(len(b.secret.Data))
	b.secret.Data[key] = []byte(value)
	b.env = append(b.env, core.EnvVar{Name: name, ValueFrom: &core.EnvVarSource{SecretKeyRef: &core.SecretKeySelector{
		LocalObjectReference: core.LocalObjectReference{Name: b.secret.Name}, Key: key,
	}}})
}

func (b *builder) words(words []string) (written []string) {
	for _, word := range words {
		if !b.work.IsSecret(word) {
			written = append(written, literal(word))
			continue
		}
		variable := "TEJUN_ARGUMENT_" + strconv.Itoa(len(b.secret.Data))
		b.addVariable(variable, word)
		written = append(written, "$("+variable+")")
	}
	return written
}

// literal keeps the kubelet from reading $(NAME) as a variable, and $$ as $.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func quantities(kind string, texts map[string]string) (core.ResourceList, error) {
	list := core.ResourceList{}
	for name, text := range texts {
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			return nil, fmt.Errorf("resources.%s.%s: %q is not a quantity, such as 500m or 2Gi", kind, name, text)
		}
		list[core.ResourceName(name)] = quantity
	}
	return list, nil
}
