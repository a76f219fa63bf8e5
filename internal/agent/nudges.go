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
	a.dropNudges, a.nudgesFrom = drop, a.client.URL()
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

// followWithNudges moves the stream to the server that takes the exchanges: no other knows of the free slots.
func (a *agent) followWithNudges(url string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.nudgesFrom != url {
		a.dropNudges()
	}
}

func (s *state) longestSilence() time.Duration { return 2*s.heartbeat + time.Second }
