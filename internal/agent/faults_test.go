package agent

import (
	"os"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestAnAgentThatCannotWriteClaimsNothingUntilItCan(t *testing.T) {
	p := newPuppet(t)
	l := p.start(p.config())
	first := p.next()
	state := l.dir.state("")
	must(t, os.Rename(state, l.dir.path+"/away"))
	missing := script(1, "true")
	missing.Task.Shell.Interpreter = []string{"/no/such/shell"}
	first.reply <- wire.Orders{Start: []wire.Assignment{missing}}
	c := p.next()
	if len(c.Results) != 1 || c.Results[0].State != spec.Aborted || len(c.Free) != 0 {
		t.Errorf("got %+v", c.Exchange)
	}
	c.reply <- wire.Orders{}
	must(t, os.Rename(l.dir.path+"/away", state))
	if c = p.next(); c.Free["default"] != 2 {
		t.Errorf("with room again, got %+v", c.Exchange)
	}
	c.reply <- wire.Orders{}
}

func TestItsPatienceGrowsOnlyOnceEveryServerHasBeenSlow(t *testing.T) {
	p := newPuppet(t)
	config := p.config()
	config.Client.URLs = []string{p.url + "," + p.url + "," + p.url}
	l := p.start(config)
	for timeouts, want := range []int{10, 10, 10, 20} {
		if got := l.timeout(0, timeouts); got != time.Duration(want)*time.Second {
			t.Errorf("after %d, it waits for %s", timeouts, got)
		}
	}
}

func TestAfterALostReplyItChecksMoreThanOnce(t *testing.T) {
	p := newPuppet(t)
	p.start(p.config())
	p.next().reply <- nil
	p.next().reply <- wire.Orders{Heartbeat: time.Hour}
	p.give(noop(1)) // what the first call has claimed meanwhile
	p.results(1)
}
