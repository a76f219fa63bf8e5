package writer

import (
	"maps"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// schedulerTools are the programs with which a job talks to its old scheduler.
var schedulerTools = []string{
	"sendevent", "autorep", "autostatus", "ctmcontb", "ctmorder", "ctmcreate", "ctmvar", "ctmpsm", "ctmfw", "ctmshout",
	"ajsentry", "ajsplan", "ajsrerun", "ajsshow", "jevsend",
}

func (w *writer) setCommand(u *model.Unit, job *spec.Job) {
	c := u.Command
	process := spec.Process{WarningCodes: c.WarningCodes, FailOnOutput: c.FailOnOutput}
	if !slices.Equal(c.SuccessCodes, []int{0}) {
		process.SuccessCodes = c.SuccessCodes
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if fault := draft.VariableFault(name); fault != "" {
			u.Lose(u.At, "the variable %.40q is left out: %s", name, fault)
			continue
		}
		if process.Env == nil {
			process.Env = map[string]string{}
		}
		process.Env[name] = draft.Literal(c.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Parameters)) {
		job.Parameters = append(job.Parameters, spec.Parameter{Name: name, Default: new(c.Parameters[name])})
	}
	for _, tool := range schedulerTools {
		if strings.Contains(c.Line, tool) {
			u.Lose(u.At, "the command calls %s, which goes with the old scheduler", tool)
		}
	}
	if c.Windows {
		process.Directory = draft.Literal(c.Directory)
		job.Command = windowsCommand(c, process)
		return
	}
	// These schedulers give a command to a plain shell, with no -e or -u.
	job.Shell = &spec.Shell{Script: script(c), Interpreter: []string{"/bin/sh"}, Process: process}
	if strings.HasPrefix(job.Shell.Script, "#!") {
		line, _, _ := strings.Cut(job.Shell.Script[len("#!"):], "\n")
		job.Shell.Interpreter = strings.Fields(draft.Literal(line))
	}
}

func script(c *model.Command) string {
	lines := slices.Clone(c.Setup)
	if c.Directory != "" {
		lines = append(lines, "cd "+model.ShellPath(c.Directory)+" || exit")
	}
	if redirects := redirects(c); len(redirects) > 0 {
		lines = append(lines, "exec "+strings.Join(redirects, " "))
	}
	if c.OutputsCode {
		lines = append(lines, "(", c.Line, ")", "code=$?", `echo "output=$code" >>"$TEJUN_OUTPUT"`, `exit "$code"`)
		return strings.Join(lines, "\n") + "\n"
	}
	if len(lines) == 0 && !strings.Contains(c.Line, "\n") {
		return c.Line
	}
	return strings.Join(append(lines, strings.TrimSuffix(c.Line, "\n")), "\n") + "\n"
}

// redirects are written alike for sh and for cmd.
func redirects(c *model.Command) (words []string) {
	output := func(stream string, to model.Redirect) {
		switch {
		case to.Path == "":
		case to.Append:
			words = append(words, stream+">>"+model.ShellPath(to.Path))
		default:
			words = append(words, stream+">"+model.ShellPath(to.Path))
		}
	}
	if c.Stdin.Path != "" {
		words = append(words, "<"+model.ShellPath(c.Stdin.Path))
	}
	output("", c.Stdout)
	if c.Stderr.Path != "" && c.Stderr.Path == c.Stdout.Path {
		return append(words, "2>&1")
	}
	output("2", c.Stderr)
	return words
}

// windowsCommand runs a program by itself if it can, and through cmd if the line has more than a program and its arguments.
func windowsCommand(c *model.Command, process spec.Process) *spec.Command {
	line := strings.Join(append([]string{c.Line}, redirects(c)...), " ")
	words := windowsWords(draft.Literal(line))
	isProgram := len(words) > 0 && (strings.ContainsAny(words[0], `.\`) || strings.EqualFold(words[0], "cmd"))
	if !isProgram || strings.ContainsAny(line, "&|<>%") {
		words = []string{"cmd.exe", "/d", "/c", draft.Literal(line)} // as separate arguments, > and & would be data
	}
	return &spec.Command{Program: words[0], Args: words[1:], Process: process}
}

// windowsWords splits a command line at the spaces that are not between quotation marks.
func windowsWords(line string) (words []string) {
	quoted := false
	for _, word := range strings.FieldsFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && r <= ' '
	}) {
		words = append(words, strings.ReplaceAll(word, `"`, ""))
	}
	return words
}
