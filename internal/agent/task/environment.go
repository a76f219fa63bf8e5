package task

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

type environment map[string]string

func (e environment) list() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}

// setIfShort leaves out a value that could keep the process from starting.
func (e environment) setIfShort(name, value string) {
	if len(value) <= spec.MaxVariableBytes {
		e[name] = value
	}
}

// variables are those that a task has wherever it runs: its parameters, its own, and Tejun's.
func (t *run) variables(own map[string]string) environment {
	env := make(environment, 12+len(t.Values)+len(own))
	for name, value := range t.Values {
		env.setIfShort(parameterVariable(name), strings.Join(value.Items(), "\n"))
	}
	maps.Copy(env, own)
	env["TEJUN_REQUEST_ID"] = strconv.FormatInt(t.Request, 10)
	env["TEJUN_PATH"] = t.Path
	env["TEJUN_ATTEMPT"] = strconv.Itoa(t.AttemptID.Attempt)
	env["TEJUN_BUSINESS_DATE"] = t.BusinessDate
	if t.input.variable != nil {
		env["TEJUN_INPUT_LIST"] = *t.input.variable
	}
	return env
}

func parameterVariable(name string) string {
	return "PARAM_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// checkLeftOut refuses a script that reads a value which cannot be passed to it. It would take the
// value for absent, do other work or none, and succeed.
func (t *run) checkLeftOut(env environment) error {
	const tooLong = "the script reads %s, whose value is over the limit of %d KiB for a variable; %s"
	for _, name := range slices.Sorted(maps.Keys(t.Values)) {
		variable := parameterVariable(name)
		if _, set := env[variable]; !set && t.scriptNames(variable) {
			return aborted(tooLong, variable, spec.MaxVariableBytes>>10, "pass it by stdin")
		}
	}
	if _, set := env["TEJUN_INPUT_LIST"]; !set && t.scriptNames("TEJUN_INPUT_LIST") && !t.scriptNames("TEJUN_INPUT") {
		return aborted(tooLong, "TEJUN_INPUT_LIST", spec.MaxVariableBytes>>10, "read the file TEJUN_INPUT")
	}
	if t.input.broken >= 0 && t.scriptNames("TEJUN_INPUT") {
		return aborted("item %d of the input list has a line break, so TEJUN_INPUT would make two of it", t.input.broken+1)
	}
	return nil
}

func (t *run) scriptNames(variable string) bool {
	word := `\b` + regexp.QuoteMeta(variable) + `\b`
	if t.onWindowsHost() {
		word = "(?i)" + word
	}
	return t.Task.Shell != nil && regexp.MustCompile(word).MatchString(t.Task.Shell.Script)
}

// processEnvironment takes nothing from the agent's but PATH, LANG and TZ, and what programs need of Windows.
func (t *run) processEnvironment(own map[string]string) (env environment, outputFile string, err error) {
	if onWindows {
		own, err = windowsVariables(own, os.Getenv)
	}
	env = t.variables(own)
	if err := cmp.Or(err, t.checkLeftOut(env)); err != nil {
		return nil, "", err
	}
	for _, base := range [...][2]string{
		{"PATH", cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")},
		{"HOME", t.user.Home},
		{"USER", t.user.Name},
		{"LANG", cmp.Or(os.Getenv("LANG"), "C.UTF-8")},
		{"TZ", os.Getenv("TZ")}, // an empty one would mean UTC, not the host's zone
	} {
		if _, given := env[base[0]]; !given && base[1] != "" {
			env[base[0]] = base[1]
		}
	}
	if env["TEJUN_INPUT"], err = t.inputFile(); err != nil {
		return nil, "", err
	}
	outputFile, err = t.scratchFile(".output", "")
	env["TEJUN_OUTPUT"] = outputFile
	return env, outputFile, err
}
