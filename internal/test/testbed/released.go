//go:build unix

package testbed

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// An Upgrade is a site that starts on the released version, which .scripts/program builds from git history.
// Its client calls the released server until the new one has taken over.
type Upgrade struct {
	*Site
	Old, New    *Process // the servers; the test starts New
	DatabaseURL string
	MasterKey   string
}

// Released starts a released server on a database, or with "" on a new one. newFlags are for the new server alone.
func Released(t testing.TB, databaseURL string, newFlags ...string) *Upgrade {
	t.Helper()
	if databaseURL == "" {
		databaseURL = Database(t)
	}
	token, masterKey := rand.Text()+rand.Text(), NewMasterKey()
	env := serverEnv(databaseURL, masterKey, token)
	oldServer, oldURL := newServer(t, env, nil)
	nextServer, newURL := newServer(t, env, newFlags)
	u := &Upgrade{Old: oldServer, New: nextServer, DatabaseURL: databaseURL, MasterKey: masterKey}
	u.Old.program = Program(t, "released-tejun")
	u.Old.Start()
	u.Site = newSite(t, token, oldURL, newURL)
	return u
}

// ReleasedAgent is Agent, with the released program.
func (s *Site) ReleasedAgent(name string, flags ...string) *Process {
	s.t.Helper()
	p := s.agent(name, flags)
	p.program = Program(s.t, "released-tejun")
	p.Start()
	return p
}

// RunAgain starts a process that has ended and is not to get ready, and returns its exit status.
func (p *Process) RunAgain() int {
	p.t.Helper()
	p.ready = nil
	p.Start()
	return p.Wait()
}

// ReleasedShell is Shell, with the released provider.
func (s *Site) ReleasedShell(dir, script string) *exec.Cmd {
	s.t.Helper()
	cmd := s.Shell(dir, script)
	cmd.Env = append(cmd.Env, "TF_CLI_CONFIG_FILE="+mirrorSettings(s.t, "released", Program(s.t, "released-terraform-provider-tejun")))
	return cmd
}

// ApplyReleased applies the configuration in dir with the released provider. The next Shell there finds this repository's.
func (s *Site) ApplyReleased(dir string) {
	s.t.Helper()
	_, err := output(s.ReleasedShell(dir, applyScript))
	check(s.t, err)
	// Both builds have one version number, so the checksum of the first must go.
	check(s.t, os.Remove(filepath.Join(dir, ".terraform.lock.hcl")))
	check(s.t, os.RemoveAll(filepath.Join(dir, ".terraform")))
}

// RestartOldWith gives the released server more flags.
func (u *Upgrade) RestartOldWith(flags ...string) {
	u.Old.Kill()
	u.Old.args = append(u.Old.args, flags...)
	u.Old.Start()
}
