// Package kube runs a task as a Kubernetes Job. It links two API groups, not the whole clientset.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
)

const (
	callTimeout = 30 * time.Second
	// patience is how long a Job may take to be made, and by default to go.
	patience = 90 * time.Second
	// DefaultStartLimit leaves time to pull an image of some gigabytes.
	DefaultStartLimit = 5 * time.Minute
)

// Limits are how long a Job is waited for. Zero is the default.
type Limits struct {
	Start time.Duration // for it to get a pod, and for the pod's node to start the container
	Stop  time.Duration // for it to be deleted, and its pod to stop
}

// A Cluster is a Kubernetes API server.
type Cluster struct {
	core, batch *rest.RESTClient
	limits      Limits
}

// Open reads a kubeconfig: with none named, kubectl's, or else the pod's service account.
func Open(kubeconfig string, limits Limits) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig: start the agent with --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(core.AddToScheme(scheme), batch.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.QPS, config.Burst = "tejun", 100, 200

	cluster := &Cluster{limits: Limits{Start: cmp.Or(limits.Start, DefaultStartLimit), Stop: cmp.Or(limits.Stop, patience)}}
	config.APIPath, config.GroupVersion = "/api", &core.SchemeGroupVersion
	if cluster.core, err = rest.RESTClientFor(config); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/apis", &batch.SchemeGroupVersion
	cluster.batch, err = rest.RESTClientFor(config)
	return cluster, err
}

// A Job is the name of a Job, and of the Secret that goes with it.
type Job struct {
	*Cluster
	namespace, name string
}

// Job makes no call.
func (c *Cluster) Job(namespace, name string) *Job { return &Job{c, namespace, name} }

func (j *Job) String() string { return "the Job " + j.namespace + "/" + j.name }

func (j *Job) call(client *rest.RESTClient, verb, resource string) *rest.Request {
	return client.Verb(verb).Namespace(j.namespace).Resource(resource).Timeout(callTimeout)
}

func (j *Job) pods(ctx context.Context) ([]core.Pod, error) {
	var list core.PodList
	err := j.call(j.core, http.MethodGet, "pods").Param("labelSelector", jobLabel+"="+j.name).Do(ctx).Into(&list)
	return list.Items, err
}

// Delete removes the Job, if it is there, and waits until none of its pods runs.
func (j *Job) Delete(ctx context.Context) error {
	options := &meta.DeleteOptions{PropagationPolicy: new(meta.DeletePropagationBackground)}
	err := retry(ctx, j.limits.Stop, func(ctx context.Context) error {
		err := j.call(j.batch, http.MethodDelete, "jobs").Name(j.name).Body(options).Do(ctx).Error()
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		// An agent whose tasks have no secrets needs no right to Secrets.
		err = j.call(j.core, http.MethodDelete, "secrets").Name(j.name).Do(ctx).Error()
		if err != nil && isTransient(err) {
			return err
		}
		pods, err := j.pods(ctx)
		for _, pod := range pods {
			if pod.Status.Phase != core.PodSucceeded && pod.Status.Phase != core.PodFailed {
				return fmt.Errorf("its pod %s has not stopped, and may still be running on the node %q", pod.Name, pod.Spec.NodeName)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s may be left: %w", j, err)
	}
	return nil
}

// retry tries until the API server gives an answer that stands, or the limit has passed.
func retry(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for pace := newPace(); ; {
		// A call is never cut short: it could take effect after the deletion that follows a cancel.
		if err := try(context.WithoutCancel(ctx)); err == nil || !isTransient(err) || pace.Wait(waiting) != nil {
			return err
		}
	}
}

// isTransient tells an outage from a refusal. A 401 passes when a token is renewed or its verifier is back.
// A quota answers 409 when two creations race for it, and 403 until other Jobs have made room.
func isTransient(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return true
	}
	switch code := refusal.Status().Code; code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return strings.Contains(refusal.Error(), " quota")
	default:
		return code >= http.StatusInternalServerError
	}
}

func newPace() *backoff.Pace {
	return &backoff.Pace{First: 50 * time.Millisecond, Longest: 2 * time.Second}
}
