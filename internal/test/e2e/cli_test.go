package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A terminal types commands at a site, and checks what comes back.
type terminal struct {
	*testbed.Site
	t *testing.T
}

// expect runs a command, checks its status and that it prints each pattern, and returns its standard output.
func (term terminal) expect(command string, code int, patterns ...string) string {
	term.t.Helper()
	got := term.CLI(strings.Fields(command)...)
	all := got.Stdout + got.Stderr
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(all) {
			term.t.Errorf("tejun %s does not print %s:\n%s", command, pattern, all)
		}
	}
	if got.Code != code || strings.Contains(all, "\x1b") && !strings.HasPrefix(command, "logs") {
		term.t.Fatalf("tejun %s: status %d, or an escape, in:\n%s", command, got.Code, all)
	}
	return got.Stdout
}

func (term terminal) detach(command string) (text string, id int64) {
	term.t.Helper()
	text = strings.TrimSpace(term.expect(command+" --detach", 0))
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		term.t.Fatal(err)
	}
	return text, id
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	site.Agent("local")
	site.Define(spec.Jobs,
		`{"name": "nothing", "noop": {}}`,
		`{"name": "say", "description": "Says things.", "shell": {"script": "echo \"$PARAM_WORDS\"; exit $PARAM_CODE", "warning_codes": [7]},
			"parameters": [{"name": "words", "type": "list"}, {"name": "code", "default": "0", "allowed": ["0", "1", "7"]}]}`,
	)
	for name, test := range map[string]func(terminal){
		"run": cliRun, "a failed night": cliFailedNight, "steering": cliSteering, "approval": cliApproval, "a wide run": cliWideRun,
		"an expired run": cliExpiredRun,
	} {
		t.Run(name, func(t *testing.T) { test(terminal{site.For(t), t}) })
	}
}

func cliRun(term terminal) {
	term.Define(spec.JobSets, `{"name": "say", "mode": "serial", "steps": [{"id": "first", "job": "say"}]}`)
	term.expect("run say", 1, "both a job and a job set")
	term.expect("run sya", 1, "no job or job set sya")
	term.expect("run jobs/say code=9", 1, "code.*not one of")
	term.expect("run jobs/say code=7", 3, "WARNING")
	term.expect("run jobs/say code=1 words=a words=b", 1, "ERROR", `│ a\n.*│ b$`)

	var root wire.Request
	if err := json.Unmarshal([]byte(term.expect("run job-sets/say words=one --business-date 2027-03-31 --json", 0)), &root); err != nil {
		term.t.Fatal(err)
	}
	id := fmt.Sprint(root.ID)
	term.expect("logs "+id, 0, `^==> first \(#\d+\) <==\none$`)
	term.expect("logs "+id+" first --json", 0, `^\{"path":"first","request":\d+,"text":"one"\}$`)
	term.expect("logs "+id+" last", 1, `has no step "last"`)
	term.expect("show "+id, 0, `^└─ first +✓ SUCCEEDED`, `words = one`)
	term.expect("runs --business-date 2027-03-31", 0, `^`+id+` +say +✓ SUCCEEDED`)
	term.expect("runs --state failed --job say --since 1h --json", 0, `"state": "ERROR"`)

	first, _ := term.detach("run nothing --idempotency-key k")
	term.expect("run nothing --idempotency-key k -d", 0, "^"+first+"$")

	term.expect("__complete run sa", 0, "^say\tSays things.$")
	term.expect("__complete run job-sets/say co", 0, "^code=7")
	term.expect("__complete why "+id+" f", 0, "^first\tSUCCEEDED$")
	term.expect("__complete rerun "+id, 0, "^"+id+"\tsay SUCCEEDED$")
	term.expect("runs --token wrong", 1, "^tejun: .*token")
}

func cliFailedNight(term terminal) {
	fixed := filepath.Join(term.t.TempDir(), "fixed")
	post := func(description string) spec.Job {
		script := `printf 'message=\033[2Jbad\n' >> "$TEJUN_OUTPUT"; seq 100; printf '\033[31mno ledger\033[0m\n'; test -e ` + fixed
		return spec.Job{Meta: spec.Meta{Name: "post", Description: description}, Task: spec.Task{Shell: &spec.Shell{Script: script}}}
	}
	term.Define(spec.Jobs, post(""))
	term.Define(spec.JobSets, `{"name": "night", "mode": "serial", "steps": [
		{"id": "load", "job": "nothing"}, {"id": "post", "job": "post"}, {"id": "report", "job": "nothing"}]}`)
	run, _ := term.detach("run night")
	term.expect("show -f "+run, 1, `post +✗ ERROR.*\\x1b\[2Jbad`)
	term.expect("why "+run, 0, "ended ERROR", "│ no ledger$", `would run +2 tasks: post, report`, `keep +1 result: load`, "^tejun restart "+run+" ")
	if got := term.expect("logs "+run+" post --tail 2", 0); got != "100\n\x1b[31mno ledger\x1b[0m\n" {
		term.t.Errorf("the log's end is %q", got)
	}
	term.expect("restart "+run+" --dry-run --skip post", 0, `^run +report$`, "Nothing was started")
	term.expect("restart "+run+" --dry-run --from load", 0, `^run +load$`)

	term.Define(spec.Jobs, post("changed"))
	term.expect("why "+run, 0, "Changed since +jobs/post", "--definitions current")
	term.expect("restart "+run, 1, "jobs/post")
	if err := os.WriteFile(fixed, nil, 0o600); err != nil {
		term.t.Fatal(err)
	}
	term.expect("restart "+run+" --definitions pinned", 0, "a restart of "+run, `load +✓ SUCCEEDED.*kept`, `report +✓ SUCCEEDED`)
	term.expect("why "+run, 0, "it has been restarted")
	term.expect("resubmit "+run, 0, `3 steps: 3 SUCCEEDED`)
	term.expect("rerun "+run, 0, `3 steps: 3 SUCCEEDED`)
}

func cliExpiredRun(term terminal) {
	term.Define(spec.Jobs, `{"name": "early", "noop": {}, "not_after": "10:00"}`)
	run, _ := term.detach("run early --business-date 2024-03-04")
	term.expect("show -f "+run, 1, "EXPIRED", "^tejun restart "+run+" --release '' ")
	term.expect("restart "+run+" --only=", 1, `--only: the run has no step ""`)
	term.expect("restart "+run+" --release=", 0, "SUCCEEDED")
}

func cliSteering(term terminal) {
	term.Define(spec.Jobs, `{"name": "long", "shell": {"script": "echo begun; sleep 600"}, "locks": [{"type": "global", "name": "ledger"}]}`)
	term.Define(spec.JobSets, `{"name": "longer", "mode": "serial", "steps": [{"id": "a", "job": "long"}, {"id": "b", "job": "nothing"}]}`)
	run, id := term.detach("run longer --hold")
	term.expect("why "+run, 0, "is HOLD", "^tejun resume "+run)
	term.expect("resume "+run, 0)
	term.Reach(id, "a", spec.Running)
	waiter, waiterID := term.detach("run long")
	term.Reach(waiterID, "", spec.Blocked)
	term.expect("why "+waiter, 0, "ledger", "^tejun locks")
	term.expect("locks", 0, "ledger.*"+run, "ledger.*"+waiter)
	term.expect("agents", 0, `^local +● up`)
	term.expect("cancel "+waiter, 0, "ended CANCELLED")
	term.expect("hold "+run+" --reason late", 0, "is HOLDING")
	term.expect("terminate "+run, 0, "is TERMINATING")
	testbed.Until(term.t, "the log arrives", func() bool { return strings.Contains(term.expect("logs "+run, 0), "begun") })
	term.expect("cancel "+run+" a", 0, "Step a of run "+run)
	term.expect("logs -f "+run, 0, "^begun$")
	term.expect("resume "+run, 1, string(term.Ended(id).State))
}

func cliApproval(term terminal) {
	term.Define(spec.Users, `{"name": "checker"}`)
	term.Define(spec.Roles, `{"name": "checkers", "users": ["checker"]}`)
	term.Define(spec.Grants, `{"name": "checkers", "role": "checkers", "privileges": ["read"], "on": ["*"]}`)
	term.Define(spec.Jobs, `{"name": "ask", "approval": {"role": "checkers", "prompt": "Pay?"}}`)
	term.Define(spec.JobSets, `{"name": "pay", "mode": "parallel", "steps": [{"id": "a", "job": "ask"}, {"id": "b", "job": "ask"}]}`)
	run, id := term.detach("run pay")
	term.Reach(id, "b", spec.Blocked)
	checker := terminal{term.As("checker"), term.t}
	checker.expect("why "+run, 0, "^tejun approve "+run+" a")
	checker.expect("approve "+run, 1, "name one: a, b")
	checker.expect("approve "+run+" a", 0, "ended SUCCEEDED")
	checker.expect("reject "+run+" --reason no", 0, "Step b .* ended ERROR")
}

func cliWideRun(term terminal) {
	term.Define(spec.Stepsets, `{"name": "wide", "type": "iterative_parallel", "iterate_over": "items", "steps": [{"id": "x", "noop": {}}]}`)
	term.Define(spec.Jobs, `{"name": "wide", "stepset": "wide", "parameters": [{"name": "items", "type": "list"}]}`)
	run, _ := term.detach("run wide" + strings.Repeat(" items=i", 1200))
	if got := term.expect("show -f "+run, 0, `… 1,195 more +1,195 SUCCEEDED`, "^1,200 steps"); strings.Count(got, "\n") > 20 {
		term.t.Errorf("it is not folded:\n%s", got)
	}
	term.expect("show "+run+" 700", 0, `^└─ x +✓`)
	if got := strings.Count(term.expect("show --all "+run, 0, "^1,200 steps"), "✓"); got != 2401 {
		term.t.Errorf("--all shows %d requests", got)
	}
}
