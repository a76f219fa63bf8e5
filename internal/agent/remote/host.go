package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// idleLimit is how long a connection waits for another task.
	idleLimit = 30 * time.Second
	// probeLimit is how long an idle connection may take to show that it still works.
	probeLimit = 5 * time.Second
	// By default, OpenSSH starts to drop connections when 10 are logging in.
	concurrentLogins = 4
	// concurrentLooks keeps a thousand waits for files from having a connection each.
	concurrentLooks = 4
)

// A Host is one login on an SSH server.
type Host struct {
	pool   *Pool
	server *server
	target string
	login  *spec.SSH
	keys   map[string]string
	// digest is of all that the login was made with. A connection serves only tasks that could have made it.
	digest [sha256.Size]byte
}

// A server is what all logins at one address share.
type server struct {
	logins, looks semaphore
	idle          []*Connection // guarded by Pool.mu
}

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s semaphore) release() { <-s }

func (p *Pool) host(target *wire.Remote) (*Host, error) {
	if target.SSH == nil {
		return nil, Refused.errorf("the target %s is not a host, so no program can run on it", target.Target)
	}
	login, _ := json.Marshal([]any{target.SSH, target.Keys}) // it has only strings
	address := target.SSH.HostPort()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[address] == nil {
		p.servers[address] = &server{logins: make(semaphore, concurrentLogins), looks: make(semaphore, concurrentLooks)}
	}
	return &Host{
		pool: p, server: p.servers[address], target: target.Target, login: target.SSH, keys: target.Keys, digest: sha256.Sum256(login),
	}, nil
}

// A Connection serves one task at a time. So a task can be cut off by closing it, and harms no other.
type Connection struct {
	host   *Host
	client *ssh.Client
	ended  chan struct{}
	expiry *time.Timer // while it is idle

	shellHome string       // once it has been asked
	sftp      *sftp.Client // once it has been started
}

func (h *Host) connect(ctx context.Context) (*Connection, error) {
	for c := h.takeIdle(); c != nil; c = h.takeIdle() {
		if c.works() {
			c.host = h
			return c, nil
		}
	}
	if err := h.server.logins.acquire(ctx); err != nil {
		return nil, err
	}
	defer h.server.logins.release()
	client, err := h.logIn(ctx)
	if err != nil {
		return nil, err
	}
	c := &Connection{host: h, client: client, ended: make(chan struct{})}
	go func() {
		_ = client.Wait() // whoever is using it learns why
		close(c.ended)
	}()
	go c.keepAlive()
	return c, nil
}

// takeIdle takes the one that was used last, so that any which are not needed expire.
func (h *Host) takeIdle() *Connection {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	for i, c := range slices.Backward(h.server.idle) {
		if c.host.digest == h.digest {
			h.server.idle = slices.Delete(h.server.idle, i, i+1)
			c.expiry.Stop()
			return c
		}
	}
	return nil
}

// Release keeps the connection for another task. One that has been closed is found out then.
func (c *Connection) Release() {
	pool, server := c.host.pool, c.host.server
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed {
		c.close()
		return
	}
	server.idle = append(server.idle, c)
	c.expiry = time.AfterFunc(idleLimit, func() {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		if i := slices.Index(server.idle, c); i >= 0 {
			server.idle = slices.Delete(server.idle, i, i+1)
			c.close()
		}
	})
}

func (c *Connection) close() { _ = c.client.Close() }

// closeOnCancel cuts short whatever is being done when ctx ends, until keep is called.
func (c *Connection) closeOnCancel(ctx context.Context) (keep func() bool) {
	return context.AfterFunc(ctx, c.close)
}

func (c *Connection) ping() error {
	_, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is a sign of life too
	return err
}

// works asks the host for a sign of life, and closes the connection if there is none.
func (c *Connection) works() bool {
	limit := time.AfterFunc(probeLimit, c.close)
	err := c.ping()
	if limit.Stop() && err == nil {
		return true
	}
	c.close()
	return false
}

func (c *Connection) keepAlive() {
	for {
		select {
		case <-c.ended:
			return
		case <-time.After(keepAlive):
			_ = c.ping() // the socket times the silence
		}
	}
}
