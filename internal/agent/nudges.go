package agent

import (
	"bufio"
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// listen keeps the stream of nudges open. Its failures go unsaid: the exchanges report the same.
func (a *agent) listen() {
	for pace := newPace(); ; {
		if a.listenOnce() {
			pace.Reset()
		}
		if pace.Wait(a.life) != nil {
			return
		}
	}
}

func (a *agent) listenOnce() (heard bool) {
	ctx, drop := context.WithCancel(a.life)
	defer drop()
	a.mu.Lock()
	a.dropNudges = drop
	silence := time.AfterFunc(a.longestSilence(), drop)
	a.mu.Unlock()
	defer silence.Stop()

	stream, err := a.client.Nudges(ctx, a.process)
	if err != nil {
		return false
	}
	defer stream.Close()
	for lines := bufio.NewScanner(stream); lines.Scan(); heard = true {
		a.change(func() {
			silence.Reset(a.longestSilence())
			a.wantWork = a.wantWork || lines.Text() == wire.NudgeWork
			a.wantCheck = a.wantCheck || lines.Text() == wire.NudgeCheck
		})
	}
	return heard
}

func (s *state) longestSilence() time.Duration { return 2*s.heartbeat + time.Second }
