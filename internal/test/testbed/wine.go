//go:build unix

package testbed

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// windowsTools are the programs of testdata/wine/tools.
var windowsTools = strings.Fields("true printf printenv unhex cat save flood sleep killed orphan late hold trap")

// A WineHost runs Windows programs. It has C:\tejun.exe, windowsTools on its PATH, and this host's files as Z:.
type WineHost struct {
	wine, prefix string
	t            testing.TB
}

// Wine returns the host that the package's tests share.
func Wine(t testing.TB) *WineHost {
	t.Helper()
	w := &WineHost{wine: Program(t, "wine"), prefix: filepath.Join(sharedDir(), "wine"), t: t}
	server, compiler := Program(t, "wineserver"), Program(t, "x86_64-w64-mingw32-gcc")
	once(t, "wine", func() (string, error) { return "", w.setUp(server, compiler) })
	return w
}

func (w *WineHost) setUp(server, compiler string) error {
	const source = "./internal/test/testbed/testdata/wine/"
	drive := filepath.Join(w.prefix, "drive_c")
	system := filepath.Join(drive, "windows", "system32")
	run := func(args ...string) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = Root(), environment(append(w.env(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")...)
		if args[0] == w.wine || args[0] == server { // what they leave running would hold a pipe open
			return cmd.Run()
		}
		_, err := output(cmd)
		return err
	}
	if err := os.Mkdir(w.prefix, 0o700); err != nil {
		return err
	}
	atExit(func() error { return run(server, "--kill") }) // that of this prefix alone
	for _, args := range [][]string{
		{w.wine, "wineboot", "--init"},
		{server, "--wait"}, // services have a PATH only from the second boot on
		{server, "--persistent"},
		{w.wine, "cmd", "/c", "exit"}, // this boots it
		{compiler, "-shared", "-o", filepath.Join(system, "bcryptprimitives.dll"), source + "prng.c", "-ladvapi32"},
		{"go", "build", "-ldflags=-w", "-o", filepath.Join(drive, "tejun.exe"), "./server/cmd/tejun"},
		{"go", "build", "-ldflags=-w", "-o", filepath.Join(drive, "tools.exe"), source + "tools"},
	} {
		if err := run(args...); err != nil {
			return err
		}
	}
	var err error
	for _, tool := range windowsTools {
		err = cmp.Or(err, os.Link(filepath.Join(drive, "tools.exe"), filepath.Join(system, tool+".exe")))
	}
	return err
}

func (w *WineHost) env() []string {
	// With these libraries off, Wine offers to download nothing, and adds nothing to the desktop.
	return []string{
		"WINEPREFIX=" + w.prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "LC_ALL=C.UTF-8",
	}
}

// Path is the host's name for a file of this one.
func (*WineHost) Path(local string) string { return "Z:" + strings.ReplaceAll(local, "/", `\`) }

// Share makes a directory of this host \\files\name.
func (w *WineHost) Share(name, local string) string {
	w.t.Helper()
	server := filepath.Join(w.prefix, "dosdevices", "unc", "files")
	check(w.t, os.MkdirAll(server, 0o700))
	check(w.t, os.Symlink(local, filepath.Join(server, name)))
	return `\\files\` + name
}

// Run runs a Windows program to its end.
func (w *WineHost) Run(args ...string) Outcome {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	return Capture(w.t, command(ctx, w.wine, w.env(), args))
}

// Agent starts tejun.exe as an agent that has been defined.
func (w *WineHost) Agent(site *Site, name, dataDir string) *Process {
	w.t.Helper()
	env := append(append(site.Env(), w.env()...), "TEJUN_TOKEN="+site.newToken(wire.TokenRequest{Agent: name}))
	p := newProcess(w.t, env, []string{`C:\tejun.exe`, "agent", "--data", w.Path(dataDir)}, nil)
	p.program = w.wine
	p.Start()
	return p
}
