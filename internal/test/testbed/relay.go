//go:build unix

package testbed

import (
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

// A Relay stands on a port of loopback before a test's server, such as a private PostgreSQL, which has only a Unix socket.
type Relay struct {
	Address string
	url     url.URL
	hangs   atomic.Int64
	open    sync.Map // its connections
}

// NewRelay relays to the PostgreSQL of a URL.
func NewRelay(t testing.TB, databaseURL string) *Relay {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	check(t, err)
	socket := filepath.Join(parsed.Query().Get("host"), ".s.PGSQL."+parsed.Query().Get("port"))
	r := RelayTo(t, "unix", socket)
	r.url = *parsed
	return r
}

// RelayTo relays to a server that the test has started.
func RelayTo(t testing.TB, network, address string) *Relay {
	t.Helper()
	r := &Relay{}
	t.Cleanup(r.Cut) // after the listener has closed
	r.Address = Serve(Listen(t), func(client net.Conn) {
		server, err := net.Dial(network, address)
		if err != nil {
			_ = client.Close()
			return
		}
		born := r.hangs.Load()
		for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
			r.open.Store(to, nil)
			go func() {
				if r.pass(from, to, born) {
					_ = to.Close()
					r.open.Delete(to)
				}
			}()
		}
	})
	return r
}

// pass copies until either end is closed, and reports false if the connection has hung.
func (r *Relay) pass(from, to net.Conn, born int64) bool {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if r.hangs.Load() != born {
			return false
		}
		if _, failure := to.Write(buffer[:n]); err != nil || failure != nil {
			return true
		}
	}
}

// Cut closes the connections that are open. New ones work.
func (r *Relay) Cut() {
	for conn := range r.open.Range {
		_ = conn.(net.Conn).Close()
	}
}

// Hang makes the connections that are open pass nothing more, not even their end. New ones work.
func (r *Relay) Hang() { r.hangs.Add(1) }

// URL is that of the database at an address: the relay's own, or one that leads to it.
func (r *Relay) URL(address string) string {
	through := r.url
	through.Host, through.RawQuery = address, "sslmode=disable"
	return through.String()
}

// OverTCP returns a URL for a tejun_connection, which may not use the socket of a private PostgreSQL.
func OverTCP(t testing.TB, databaseURL string) string {
	t.Helper()
	relay := NewRelay(t, databaseURL)
	return relay.URL(relay.Address)
}
