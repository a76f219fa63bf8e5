package engine

import (
	"testing"
	"time"
)

func TestARunIsLateUntilItStartsOrItsTargetsEnd(t *testing.T) {
	for _, c := range []struct {
		mode           string
		onceItHasBegun bool
	}{{"multi", false}, {"each", true}} {
		p := setUp(t, `target db {"agent":"one"}`, `job j {"noop":{},"target_mode":"`+c.mode+`","targets":["db"],"late_after":"1m"}`, "submit j")
		root := p.run.Root()
		early := root.Late()
		p.sleep(time.Minute)
		late := root.Late()
		p.claim(p.run, p.run.find(queued)[0])
		begun := root.Late()
		p.runAll(nil)
		if early || !late || begun != c.onceItHasBegun || root.Late() {
			t.Errorf("%s: late at first %v, after a minute %v, once begun %v, once ended %v", c.mode, early, late, begun, root.Late())
		}
	}
}
