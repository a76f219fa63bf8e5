package task

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestALineOfTheLogWorsensTheVerdict(t *testing.T) {
	runner := newRunner(t, Config{}, nil)
	rules := spec.Process{
		FailOnOutput: []string{`^ORA-\d+`, `異常$`}, WarnOnOutput: []string{`(?i)rejected: [1-9]`},
		WarningCodes: []int{4}, FailureCodes: []int{8},
	}
	for name, c := range map[string]struct {
		script string
		state  spec.State
		reason string
	}{
		"no match":             {`echo "no ORA-1 here"; echo "rejected: 0"`, spec.Succeeded, ""},
		"the first match":      {`echo ok; echo "ORA-00942: no table" >&2; echo ORA-1`, spec.Error, "fail_on_output: ORA-00942: no table"},
		"a warning":            {`echo "Rejected: 3"`, spec.Warning, "warn_on_output: Rejected: 3"},
		"a failure outweighs":  {`echo "rejected: 3"; echo ORA-1; echo "rejected: 4"; exit 4`, spec.Error, "ORA-1"},
		"no newline at last":   {`printf OR; printf A-7`, spec.Error, "ORA-7"},
		"CRLF and colours":     {`printf 'ok\r\n\033[31m処理異常\033[0m\r\n'`, spec.Error, ": 処理異常"},
		"past the log's cap":   {`yes line | head -n 300000; echo ORA-9`, spec.Error, "ORA-9"},
		"in a very long line":  {`head -c 3000000 /dev/zero | tr '\0' x; echo "rejected: 5"`, spec.Warning, "warn_on_output"},
		"it never improves it": {`echo "rejected: 3"; exit 8`, spec.Error, ""},
		"ABORTED stays":        {`echo ORA-1; exit 9`, spec.Aborted, "exit code 9"},
	} {
		t.Run(name, func(t *testing.T) { start(t, runner, shellWith(c.script, rules), plain).ends(c.state, c.reason) })
	}

	rules.Encoding = "Shift_JIS"
	start(t, runner, shellWith(`printf '\210\331\217\355\n'`, rules), plain).ends(spec.Error, "異常")
}

func TestAMatchingLineShowsNoPartOfASecret(t *testing.T) {
	const password = "correct-horse-battery"
	line := "ORA-1 " + strings.Repeat("x", longestQuote-20) + password
	task := shellWith("echo "+line, spec.Process{FailOnOutput: []string{"ORA-"}})
	ended := start(t, newRunner(t, Config{}, nil), task, wire.Setting{Secrets: []string{password}}).ends(spec.Error, wire.Masked)
	if strings.Contains(ended.result.Reason, "correct") {
		t.Errorf("the reason is %s", ended.result.Reason)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestALineMatchesThoughTheLogCannotBeWritten(t *testing.T) {
	runner, sshd := newRunner(t, Config{}, nil), testbed.SSH(t)
	overSSH := &wire.Remote{
		Target: "host", SSH: &spec.SSH{Address: sshd.Address, User: sshd.User, HostKey: sshd.HostKey},
		Keys: map[string]string{wire.KeyPrivateKey: sshd.PrivateKey},
	}
	for _, target := range []*wire.Remote{nil, overSSH} {
		for _, encoding := range []string{"", "Shift_JIS"} {
			task := shellWith("yes line | head -n 100000; echo ORA-9", spec.Process{FailOnOutput: []string{"^ORA-"}, Encoding: encoding})
			result := runner.Run(t.Context(), Attempt{
				Assignment: &wire.Assignment{Task: task, Setting: &wire.Setting{Remote: target}},
				Log:        fullDisk{}, Forked: func() {}, Remember: func(Trace) error { return nil },
			})
			if result.State != spec.Error || !strings.Contains(result.Reason, "ORA-9") {
				t.Errorf("over SSH %t, encoding %q: it ended %s %q", target != nil, encoding, result.State, result.Reason)
			}
		}
	}
}
