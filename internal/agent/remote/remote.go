// Package remote reaches the targets that have no agent of their own: hosts over SSH, and S3 buckets.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/tejun-scheduler/tejun/internal/agent/filewatch"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Files are those of a host or a bucket. Their paths are absolute, with slashes.
type Files interface {
	// Home is where a relative path starts.
	Home(ctx context.Context) (string, error)
	Open(ctx context.Context, path string) (Source, error)
	// Create begins a file, which on a host has the name hidden until it is whole. remember is told what a crash would leave.
	Create(ctx context.Context, path, hidden string, remember func(Partial) error) (Destination, error)
	Discard(ctx context.Context, partial Partial) error
	// Browse lends the directories to one look at them.
	Browse(ctx context.Context, look func(filewatch.Directories) error) error
}

// A Source is a file that is open for reading, as an *os.File is.
type Source interface {
	io.ReadCloser
	Name() string
	Stat() (fs.FileInfo, error)
}

// A Destination is a file that appears whole, or not at all.
type Destination interface {
	io.Writer
	Target() string
	Commit(Permissions) error
	// Abandon removes what has been written, unless that was committed.
	Abandon() error
}

// Permissions are those that a file is to have.
type Permissions struct {
	Mode fs.FileMode
	// Exact says that the task has asked for them. Otherwise a file that is replaced keeps its own.
	Exact bool
}

// Over returns the mode of a file that takes the place of another, or of none.
func (p Permissions) Over(replaced fs.FileInfo) fs.FileMode {
	if replaced != nil && !p.Exact {
		return replaced.Mode().Perm()
	}
	return p.Mode
}

// A Partial is a file that has been begun.
type Partial struct {
	Path   string `json:"path"`
	Upload string `json:"upload,omitempty"` // the id of a multipart upload
}

// cleanUpLimit is how long it may take to remove a Partial, or to kill a command beyond its grace.
const cleanUpLimit = 30 * time.Second

// A Failure is one of reaching a target, as opposed to one of the work that was asked of it.
type Failure struct {
	Kind FailureKind
	text string
}

// A FailureKind says how far the work had come.
type FailureKind int

// The kinds of Failure.
const (
	Unreachable FailureKind = iota + 1 // there was no connection, so nothing was done
	Refused                            // nothing was done, and it would be no use to try again
	Broken                             // the connection broke, and the work has not taken effect
	InDoubt                            // the work may be going on, or may have been done
)

func (f *Failure) Error() string { return f.text }

func (k FailureKind) errorf(format string, args ...any) error {
	return &Failure{Kind: k, text: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of a Failure, and 0 for any other error.
func KindOf(err error) FailureKind {
	if failure, found := errors.AsType[*Failure](err); found {
		return failure.Kind
	}
	return 0
}

// A Pool keeps the connections of one agent process, so that a short task need not log in.
type Pool struct {
	identity  Identity
	transport func() (*http.Transport, error)

	mu      sync.Mutex
	servers map[string]*server // by address
	closed  bool
}

// NewPool connects to nothing yet.
func NewPool(identity Identity) *Pool {
	return &Pool{
		identity: identity, servers: map[string]*server{},
		transport: sync.OnceValues(func() (*http.Transport, error) { return minio.DefaultTransport(true) }),
	}
}

// Files gives those of a target.
func (p *Pool) Files(target *wire.Remote) (Files, error) {
	if target.S3 != nil {
		return p.bucket(target)
	}
	return p.host(target)
}

// Connect logs in to a target with ssh, or takes an idle connection to it. Release that afterwards.
func (p *Pool) Connect(ctx context.Context, target *wire.Remote) (*Connection, error) {
	host, err := p.host(target)
	if err != nil {
		return nil, err
	}
	return host.connect(ctx)
}

// Close ends the connections that are idle, and from now on each that is given back.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, s := range p.servers {
		for _, c := range s.idle {
			c.close()
		}
		s.idle = nil
	}
}
