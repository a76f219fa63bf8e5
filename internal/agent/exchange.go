package agent

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// These hold until a server has said otherwise.
	firstHeartbeat = 10 * time.Second
	firstLogCap    = 256 << 20

	firstRecheck = 500 * time.Millisecond

	// A call carries results up to this size, or a single larger one.
	batchBytes = 8 << 20
	// forkBacklog is enough processes to start during one exchange.
	forkBacklog = 32
	// partingPatience is how long an agent that has finished its tasks tries to reach a server.
	partingPatience = 10 * time.Second
)

// exchangeUntilGone is the only sender of exchanges. A noop is answered right here, so a chain of
// them costs no other goroutine and no write.
func (a *agent) exchangeUntilGone() error {
	heartbeat := time.AfterFunc(firstHeartbeat, func() { a.change(func() { a.wantCheck = true }) })
	defer heartbeat.Stop()
	link := link{pace: newPace(), failures: -1}
	for {
		call, size := a.nextCall()
		if call == nil {
			<-a.wake
			continue
		}
		a.withdrawOfferIfFull(call)
		sent, url := a.now(), a.client.URL()
		timeout := a.timeout(size, link.timeouts)
		orders, err := a.client.Exchange(a.life, call, timeout)
		if err != nil {
			if a.now().Sub(sent) >= timeout {
				link.timeouts++
			}
			if stop, err := a.failed(&link, err); stop {
				return err
			}
			continue
		}
		if link.failures != 0 {
			a.log.Info("agent is connected", "url", a.client.URL(), "process", a.process)
			link.failures, link.timeouts, link.idleSince = 0, 0, time.Time{}
			link.pace.Reset()
		}
		a.followWithNudges(url)
		a.witness.keep(orders.Witness)
		a.acknowledge(len(call.Results))
		if call.Gone {
			return nil
		}
		a.obey(call, &orders, sent)
		if call.Check {
			heartbeat.Reset(link.untilCheck(a.heartbeat) - a.now().Sub(sent))
		}
	}
}

// callIsDue lets results gather while many processes are still to be started. That takes a few
// milliseconds, in which more work would be of no use, and it spares a commit and a sync for each.
func (s *state) callIsDue() bool {
	switch {
	case s.wantCheck || s.answered || (s.draining && len(s.claims) == 0):
		return true
	case s.unforked > min(len(s.outbox)/2, forkBacklog) && s.unforked > 1:
		return false
	}
	return len(s.outbox) > 0 || (s.wantWork && !s.windingUp())
}

// newCall says what never changes: who calls, and what it can run.
func (a *agent) newCall() *wire.Exchange {
	return &wire.Exchange{
		Protocol: wire.Protocol, Process: a.process, Instance: a.dir.instance, Root: a.runner.Root(),
		Features: a.features, SharesLists: true,
	}
}

// nextCall returns nil if there is nothing to say or ask.
func (a *agent) nextCall() (call *wire.Exchange, size int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	finished := a.draining && len(a.claims) == 0
	if !a.callIsDue() {
		return nil, 0
	}
	call = a.newCall()
	call.Free, call.Check, call.Draining, call.Unable = a.free(), a.wantCheck, a.draining, a.unable
	if call.Check {
		call.Slots = a.config.Slots
	}
	count := 0
	for count < len(a.outbox) && (count == 0 || size+a.outbox[count].size <= batchBytes) {
		count, size = count+1, size+a.outbox[count].size
	}
	call.Results = make([]wire.Result, count)
	for i := range call.Results {
		call.Results[i] = a.outbox[i].Result
	}
	if call.Check {
		call.Witness = a.witness.text
		call.Host, call.Held = a.hostname, a.listClaims()
		for i := range a.outbox {
			call.Held = append(call.Held, a.outbox[i].AttemptID)
		}
	}
	// After a lost reply there may be claims that it knows nothing of: the check comes first.
	call.Gone = finished && !call.Check && count == len(a.outbox)
	a.wantWork, a.wantCheck, a.answered = false, false, false
	return call, size
}

// timeout gives up on a hung server well before the others would count this process lost. It grows
// each time that a call to every server has run out, so that one that is only slow is heard in the end.
func (a *agent) timeout(size, timeouts int) time.Duration {
	base := min(max(a.heartbeat, 2*time.Second), 10*time.Second)
	return (base + time.Duration(size>>20)*time.Second) * time.Duration(1+min(timeouts/a.client.Servers(), 7))
}

func (a *agent) acknowledge(count int) {
	if count == 0 {
		return
	}
	var journalled []wire.AttemptID
	a.mu.Lock()
	for i := range count {
		if a.outbox[i].acknowledged != nil {
			close(a.outbox[i].acknowledged)
		} else if a.outbox[i].journalled {
			journalled = append(journalled, a.outbox[i].AttemptID)
		}
	}
	a.outbox = slices.Delete(a.outbox, 0, count)
	a.mu.Unlock()
	a.journal.forget(journalled)
}

// A link is how the calls have been going.
type link struct {
	failures  int // in a row; -1 before the first call
	timeouts  int // among those
	pace      *backoff.Pace
	recheck   time.Duration // if not zero, in place of the heartbeat
	idleSince time.Time     // when it first failed with nothing else left to do
}

// untilCheck is short after a failed call, and then doubles. That call may yet be committed, after the
// check that followed it, and its claims would wait a whole heartbeat to be given again.
func (l *link) untilCheck(heartbeat time.Duration) time.Duration {
	if l.recheck == 0 || l.recheck >= heartbeat {
		return heartbeat
	}
	l.recheck *= 2
	return l.recheck / 2
}

// failed waits before the next call, or says to stop.
func (a *agent) failed(link *link, err error) (stop bool, _ error) {
	link.failures = max(link.failures, 0) + 1
	if link.failures&(link.failures-1) == 0 {
		a.log.Warn("agent cannot exchange with a server, and will try again", "error", err, "failures", link.failures)
	}
	link.recheck = firstRecheck
	refused := a.isRefusal(err)

	a.mu.Lock()
	a.wantCheck = true
	a.dropNudges()
	if a.draining || refused {
		a.releaseWaits()
	}
	idle, unsent := (a.draining || refused) && a.executing == 0, len(a.outbox)+len(a.claims)
	a.mu.Unlock()

	if idle && link.idleSince.IsZero() {
		link.idleSince = time.Now()
	}
	switch {
	case idle && refused:
		return true, fmt.Errorf("the server refuses this agent: %w", err)
	case idle && unsent == 0 && link.failures > a.client.Servers():
		return true, nil
	case idle && time.Since(link.idleSince) > partingPatience:
		const unreported = "%d attempts are not reported, and will be when the agent next starts in %s: %w"
		return true, fmt.Errorf(unreported, unsent, a.dir.path, err)
	}
	return false, link.pace.Wait(a.life)
}

// isRefusal reports whether an error is one that no later try would get past. Another protocol is none:
// servers are upgraded one at a time, and the agent waits for one that it can speak to.
func (a *agent) isRefusal(err error) bool {
	status := client.Status(err)
	return status == http.StatusForbidden || (status == http.StatusUnauthorized && !a.reloadToken())
}

func newPace() *backoff.Pace {
	return &backoff.Pace{First: 20 * time.Millisecond, Longest: time.Second}
}
