package task

import (
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// family starts children that are ever harder to find, and prints their ids.
func family() string {
	script := "sleep 999 & echo $!\n(trap '' TERM; exec sleep 999) & echo $!\n(sleep 999 & echo $!)\n"
	if runtime.GOOS == "linux" {
		script += "setsid sleep 999 & echo $!\n(env -i setsid sleep 999 </dev/null >/dev/null 2>&1 & echo $!)\n"
	}
	return script + "echo $$ ready; wait"
}

func alive(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func (tr *trial) survivors() (pids []string) {
	for word := range strings.FieldsSeq(tr.logged()) {
		if _, err := strconv.Atoi(word); err == nil && alive(word) {
			pids = append(pids, word)
		}
	}
	return pids
}

func TestCancelEndsTheWholeTreeAndNoOther(t *testing.T) {
	runner, task := newRunner(t, Config{}, nil), shellWith(family(), spec.Process{KillGrace: "50ms"})
	doomed, bystander := start(t, runner, task, plain).awaitLog("ready"), start(t, runner, task, plain).awaitLog("ready")
	if left := doomed.cancel().ends(spec.Cancelled).survivors(); len(left) > 0 {
		t.Errorf("%v survive", left)
	}
	if left := bystander.survivors(); len(left) != strings.Count(bystander.logged(), "\n") {
		t.Errorf("of the other task, only %v are left", left)
	}
}

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	got := start(t, newRunner(t, Config{}, nil), shellWith(family(), spec.Process{KillGrace: "50ms"}), wire.Setting{Timeout: 300 * time.Millisecond})
	if left := got.ends(spec.Error, "timed out after 300ms").survivors(); len(left) > 0 {
		t.Errorf("%v survive", left)
	}
}

func TestASignalledTaskHasItsGraceAndIsCancelledThoughItExitsZero(t *testing.T) {
	task := shell(`trap 'sleep 0.3; echo cleaned; exit 0' TERM; sh -c 'echo ready; exec sleep 999' & wait`)
	start(t, newRunner(t, Config{}, nil), task, plain).awaitLog("ready").cancel().ends(spec.Cancelled).hasLog("ready\ncleaned\n")
}

func TestAProcessThatClosesItsOutputCanStillBeCancelled(t *testing.T) {
	start(t, newRunner(t, Config{}, nil), shell("echo ready; exec sleep 999 >&- 2>&-"), plain).awaitLog("ready").cancel().ends(spec.Cancelled)
}

func TestABackgroundChildDoesNotHoldTheStep(t *testing.T) {
	runner := newRunner(t, Config{}, nil)
	for _, child := range []string{"sleep 999", "while :; do echo chatter; sleep 0.01; done"} {
		got := start(t, runner, shellWith("exec 3<&0; "+child+" <&3 & echo $!", spec.Process{Stdin: strings.Repeat("x", 1<<20)}), plain)
		left := got.ends(spec.Succeeded).survivors()
		if len(left) != 1 {
			t.Fatalf("the child that the script meant to leave is gone: %s", got.logged())
		}
		pid, _ := strconv.Atoi(left[0])
		must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

func TestRecoverFindsATreeFromItsAttemptAlone(t *testing.T) {
	runner := newRunner(t, Config{}, nil)
	got := start(t, runner, shell(strings.Replace(family(), "trap '' TERM;", "", 1)), plain).awaitLog("ready")
	must(t, runner.Recover(t.Context(), got.id, got.remembered()))
	if left := got.survivors(); len(left) > 0 {
		t.Errorf("%v survive", left)
	}
}

func TestATaskThatSurvivesKILLIsInDoubt(t *testing.T) {
	for _, cause := range []error{Stopped, failed("timed out after 1s")} {
		got := new(run)
		got.Assignment = &wire.Assignment{Setting: &plain}
		if killed := got.conclude(afterKill(cause, nil)); killed.State != stateOf(cause) || killed.InDoubt {
			t.Errorf("with no survivor: %+v", killed)
		}
		left := got.conclude(afterKill(cause, []int{7}))
		if left.State != spec.Aborted || !left.InDoubt || !strings.HasSuffix(left.Reason, "the processes [7] could not be killed") {
			t.Errorf("with a survivor: %+v", left)
		}
	}
}
