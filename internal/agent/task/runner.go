package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/internal/agent/task/kube"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Config says what an agent's tasks may use.
type Config struct {
	User         string   // who runs a task that names no os_user; "" is the agent's own user
	AllowedUsers []string // what os_user may name
	Kubeconfig   string   // "" is $KUBECONFIG, ~/.kube/config, or the pod's service account
	Namespaces   []string // where Kubernetes Jobs may run; the first is the default
	// ServiceAccounts are what service_account may name, each as name or namespace/name.
	ServiceAccounts []string
	PodLimits       kube.Limits
	// IdentityBuckets are those that a target with no credential may reach with the host's cloud identity.
	IdentityBuckets []string
}

// A Server carries the bytes of the file tasks. Each call waits out a server that is down or busy.
type Server interface {
	InputList(ctx context.Context, id wire.AttemptID) ([]string, error)
	// Content opens the content of a put_file that is not in its definition.
	Content(ctx context.Context, id wire.AttemptID) (io.ReadCloser, error)
	// Assignment gives that of an attempt again, with its values from Vault read afresh.
	Assignment(ctx context.Context, id wire.AttemptID) (*wire.Assignment, error)
	chunkWay
}

// A Runner runs the tasks of one agent process.
type Runner struct {
	config    Config
	process   string
	server    Server
	workspace *workspace
	inputs    sharedInputs
	remotes   *remote.Pool
	shortcuts shortcuts
	cluster   func() (*kube.Cluster, error)

	mu       sync.Mutex
	accounts map[string]*account
}

// An account is a user who runs tasks.
type account struct {
	*host.User
	dir     string // the working directory, unless the task names one
	expires time.Time
}

// accountLife is how long a change to a user's groups may take to reach tasks.
const accountLife = 5 * time.Second

// NewRunner prepares a place for tasks' files, if it can in the agent's data directory.
func NewRunner(config Config, dataDir, process string, server Server) (*Runner, error) {
	r := &Runner{config: config, process: process, server: server, accounts: map[string]*account{}}
	r.remotes, r.shortcuts.open = remote.NewPool(remote.HostIdentity(config.IdentityBuckets)), map[wire.AttemptID]*shortcut{}
	r.cluster = keepSuccess(func() (*kube.Cluster, error) { return kube.Open(config.Kubeconfig, config.PodLimits) })
	shared := os.Geteuid() == 0 && (config.User != "" || len(config.AllowedUsers) > 0)
	var err error
	if r.workspace, err = openWorkspace(dataDir, process, shared); err != nil {
		return nil, err
	}
	if _, err := r.account(""); err != nil {
		r.Close()
		return nil, fmt.Errorf("--task-user: %w", err)
	}
	return r, nil
}

// Root is the value of %agent_root%.
func (r *Runner) Root() string { return r.workspace.root }

// Close lets go of the workspace and the connections.
func (r *Runner) Close() {
	r.remotes.Close()
	r.workspace.close()
}

// AsTaskUser runs f with the file permissions of a task that names no os_user,
// so that a file trigger sees no more than its job could.
func (r *Runner) AsTaskUser(f func() error) error {
	user, err := r.account("")
	if err != nil {
		return err
	}
	return user.Do(f)
}

// Exposed reports whether tasks run as another user than the agent's, and yet can read a file.
func (r *Runner) Exposed(path string) bool {
	user, err := r.account("")
	return err == nil && user.Other && user.Do(func() error {
		_, err := os.ReadFile(path)
		return err
	}) == nil
}

func (r *Runner) account(osUser string) (*account, error) {
	name := cmp.Or(osUser, r.config.User)
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.accounts[name]; known != nil && time.Now().Before(known.expires) {
		return known, nil
	}
	user, err := r.lookup(name)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(r.workspace.root, "users", user.Name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := chownTo(dir, user); err != nil {
		return nil, err
	}
	r.accounts[name] = &account{User: user, dir: dir, expires: time.Now().Add(accountLife)}
	return r.accounts[name], nil
}

func (r *Runner) lookup(name string) (*host.User, error) {
	if self := host.Self(); name == "" || (r.config.User == "" && name == self.Name) {
		return self, nil
	}
	if !onWindows && name != r.config.User && !slices.Contains(r.config.AllowedUsers, name) {
		return nil, fmt.Errorf("the OS user %q is not in this agent's --allow-os-user", name)
	}
	return host.LookupUser(name)
}

// mark follows from the attempt, so the journal's record of the start is enough to find its processes.
func (r *Runner) mark(id wire.AttemptID) host.Mark {
	sum := sha256.Sum256([]byte(r.process + "/" + id.Key()))
	return host.Mark(binary.BigEndian.Uint64(sum[:])>>2 | 1<<61)
}

// keepSuccess is sync.OnceValues, but tries again after an error.
func keepSuccess[T any](open func() (*T, error)) func() (*T, error) {
	var mu sync.Mutex
	var kept *T
	return func() (_ *T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if kept == nil {
			kept, err = open()
		}
		return kept, err
	}
}
