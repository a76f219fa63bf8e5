//go:build unix

package testbed

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A DevSite is a `tejun dev`, as its admin sees it.
type DevSite struct {
	*Site
	Process *Process
	Dir     string
}

// Dev starts `tejun dev` on a new directory. Cluster starts faster, since it shares a PostgreSQL.
func Dev(t testing.TB, flags ...string) *DevSite {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	var env []byte
	process := newProcess(t, nil, append([]string{"dev", "--data", dir, "--listen", address}, flags...), func() bool {
		ready := isReady("http://" + address)
		env, _ = os.ReadFile(filepath.Join(dir, "env"))
		return ready && env != nil
	})
	process.Start()
	_, token, _ := strings.Cut(string(env), "TEJUN_TOKEN=")
	return &DevSite{newSite(t, strings.TrimSpace(token), "http://"+address), process, dir}
}

// A Layout says what a cluster has. Its zero value is one server on a new database.
type Layout struct {
	Servers     int
	ServerFlags []string
	ServerEnv   []string
	DatabaseURL string // such as one of Postgres(t), or of a proxy before it
	MasterKey   string // that of an earlier cluster on the same database
	// OwnDatabaseURLs gives each server its own way to that database.
	OwnDatabaseURLs []string
}

// A ClusterSite is some servers on one database, as their admin sees them.
type ClusterSite struct {
	*Site
	Servers     []*Process // in the order of URLs
	DatabaseURL string
	MasterKey   string
}

// Cluster starts servers, and defines what `tejun dev` does: the agent local, the application default
// and the target local. No agent runs until Agent is called.
func Cluster(t testing.TB, layout Layout) *ClusterSite {
	t.Helper()
	c := &ClusterSite{DatabaseURL: layout.DatabaseURL, MasterKey: cmp.Or(layout.MasterKey, NewMasterKey())}
	if c.DatabaseURL == "" {
		c.DatabaseURL = Database(t)
	}
	token := rand.Text() + rand.Text()
	env := serverEnv(c.DatabaseURL, c.MasterKey, token)
	env = append(env, "TEJUN_ALLOW_WEBHOOK_TO=loopback") // where tests' receivers are
	env = append(env, layout.ServerEnv...)
	var urls []string
	for i := range max(layout.Servers, 1) {
		flags := slices.Clone(layout.ServerFlags)
		if i < len(layout.OwnDatabaseURLs) {
			flags = append(flags, "--database-url", layout.OwnDatabaseURLs[i])
		}
		server, url := newServer(t, env, flags)
		server.Start()
		c.Servers, urls = append(c.Servers, server), append(urls, url)
	}
	c.Site = newSite(t, token, urls...)
	c.Define(spec.Agents, `{"name": "local"}`)
	c.Define(spec.Applications, `{"name": "default", "agents": ["local"]}`)
	c.Define(spec.Targets, `{"name": "local", "type": "host", "agent": "local"}`)
	return c
}

func serverEnv(databaseURL, masterKey, token string) []string {
	return []string{"TEJUN_DATABASE_URL=" + databaseURL, "TEJUN_MASTER_KEY=" + masterKey, "TEJUN_BOOTSTRAP_TOKEN=" + token}
}

// newServer prepares one, on an address that stays its own while it is down.
func newServer(t testing.TB, env, flags []string) (server *Process, url string) {
	t.Helper()
	address := ReservedAddress(t)
	url = "http://" + address
	args := append([]string{"server", "--listen", address}, flags...)
	return newProcess(t, env, args, func() bool { return isReady(url) }), url
}

// NewMasterKey makes a value for TEJUN_MASTER_KEY.
func NewMasterKey() string {
	return base64.StdEncoding.EncodeToString([]byte((rand.Text() + rand.Text())[:32]))
}

// Through is the cluster as seen through one of its servers alone.
func (c *ClusterSite) Through(server int) *Site { return newSite(c.t, c.Token, c.URLs[server]) }

// Agent starts a process of an agent that has been defined. Its tasks run as the test's own user, so
// they can use t.TempDir, unless the flags give --task-user.
func (s *Site) Agent(name string, flags ...string) *Process {
	s.t.Helper()
	p := s.agent(name, flags)
	p.Start()
	return p
}

func (s *Site) agent(name string, flags []string) *Process {
	s.t.Helper()
	env := append(s.Env(), "TEJUN_TOKEN="+s.newToken(wire.TokenRequest{Agent: name}))
	if os.Geteuid() == 0 {
		env = append(env, "TEJUN_TASK_USER=root")
	}
	return newProcess(s.t, env, append([]string{"agent", "--data", s.t.TempDir()}, flags...), nil)
}

func isReady(url string) bool { return answers(url+"/readyz")() == nil }
