package agent

import (
	"context"
	"net/http"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	askForWatches = 2 * time.Second
	lookForFiles  = 500 * time.Millisecond
)

// watchOrders are what the latest check has said of the agent's file triggers.
type watchOrders struct {
	any    bool
	digest string // of the watches that it should have; empty if the server cannot tell
}

// watchers has the function that stops each running watcher.
type watchers map[wire.FileWatch]context.CancelFunc

// watchFiles keeps one watcher going for each file trigger that the server lists. It asks for the list
// only until it has the one that the latest check has named.
func (a *agent) watchFiles() {
	running := watchers{}
	var askAgain <-chan time.Time
	for {
		select {
		case <-a.life.Done():
			return
		case <-a.watchesChanged:
		case <-askAgain:
		}
		a.mu.Lock()
		orders := a.watchOrders
		a.mu.Unlock()

		var wanted wire.FileWatches
		var err error
		if orders.any {
			err = a.client.Do(a.life, http.MethodGet, "/v1/agent/watches", nil, &wanted, client.Once())
		}
		if err == nil { // else the exchange tells of a server that does not answer
			running = a.replaceWatchers(running, append(wanted.Items, wanted.Remote...))
		}
		askAgain = nil
		if orders.any && (orders.digest == "" || wanted.Digest != orders.digest) {
			askAgain = time.After(askForWatches)
		}
	}
}

// replaceWatchers keeps the running watchers that are wanted, starts the missing ones, and stops the rest.
func (a *agent) replaceWatchers(running watchers, wanted []wire.FileWatch) watchers {
	kept := make(watchers, len(wanted))
	for _, watch := range wanted {
		if running[watch] == nil {
			running[watch] = a.startWatcher(watch)
		}
		kept[watch] = running[watch]
		delete(running, watch)
	}
	for _, stop := range running {
		stop()
	}
	return kept
}

// startWatcher starts what nothing waits for, since a look at a network file system may never return.
func (a *agent) startWatcher(watch wire.FileWatch) context.CancelFunc {
	ctx, stop := context.WithCancel(a.life)
	w := a.newWatcher(watch)
	go func() {
		failing := false
		var err error
		for ok := true; ok; ok = backoff.Sleep(ctx, w.pause(err)+w.files.Rest()) {
			err = w.look(ctx)
			if err != nil && !failing && ctx.Err() == nil && client.Status(err) != http.StatusConflict {
				a.log.Warn("cannot watch for a trigger's files", "trigger", watch.Trigger, "error", err)
			}
			failing = err != nil
		}
	}()
	return stop
}
