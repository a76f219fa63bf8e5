//go:build unix

package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Offline is a site with no server, for scripts that need none.
func Offline(t testing.TB) *Site { return &Site{t: t} }

// Shell prepares a script that finds tejun and Terraform on its PATH, and this repository's
// provider with no network. Its variables point at the site.
func (s *Site) Shell(dir, script string) *exec.Cmd {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = environment(append(s.Env(),
		"PATH="+filepath.Dir(Tejun(s.t))+":"+filepath.Dir(Program(s.t, "terraform"))+":"+os.Getenv("PATH"),
		"TF_CLI_CONFIG_FILE="+mirrorSettings(s.t, "mirror", Provider(s.t)),
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "TF_CLI_ARGS=-no-color",
	)...)
	return cmd
}

const applyScript = "terraform init >/dev/null; terraform apply -auto-approve >/dev/null"

// Apply applies the configuration in dir with real Terraform, and checks that the next plan is empty.
func (s *Site) Apply(dir string) {
	s.t.Helper()
	_, err := output(s.Shell(dir, applyScript+"; terraform plan -detailed-exitcode"))
	check(s.t, err)
}

// mirrorSettings returns a CLI configuration whose one source of providers holds a build of this repository's.
func mirrorSettings(t testing.TB, name, provider string) string {
	t.Helper()
	return once(t, name, func() (string, error) {
		mirror, file := filepath.Join(sharedDir(), name), filepath.Join(sharedDir(), name+".tfrc")
		dir := filepath.Join(mirror, "terraform.local/tejun/tejun/0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
		settings := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
		return file, errors.Join(
			os.MkdirAll(dir, 0o700),
			os.Symlink(provider, filepath.Join(dir, filepath.Base(provider))),
			os.WriteFile(file, []byte(settings), 0o600),
		)
	})
}
