package store

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/common/wake"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	busChannel      = "tejun"
	flushInterval   = 10 * time.Millisecond
	retryInterval   = 250 * time.Millisecond
	maxPayloadBytes = 1000
	maxPacketBytes  = 7900 // PostgreSQL takes up to 8,000
	maxPending      = 10_000
)

// A bus carries hints between servers. Each NOTIFY is a packet: a line with the sender's id, and
// then a line "topic payload" for each message.
type bus struct {
	id   string
	wake wake.Signal

	mu          sync.Mutex
	pending     map[message]struct{}
	subscribers map[string][]func(payload string)
}

type message struct{ topic, payload string }

func (b *bus) init() {
	b.id = rand.Text() + "\n"
	b.wake = wake.New()
	b.pending = map[message]struct{}{}
	b.subscribers = map[string][]func(string){}
}

// Publish tells the other servers, not this one, that something has happened. It never blocks.
// A topic is one word. A payload that is not one short line, or that would join too long a queue,
// arrives as "".
func (s *Store) Publish(topic, payload string) {
	b := &s.bus
	b.mu.Lock()
	if len(b.pending) >= maxPending || len(payload) > maxPayloadBytes || strings.Contains(payload, "\n") {
		payload = ""
	}
	b.pending[message{topic, payload}] = struct{}{}
	b.mu.Unlock()
	b.wake.Send()
}

// Subscribe has f called with what other servers publish on a topic, and with "" when anything may
// have been missed. All subscribers share one goroutine, so f must not block.
func (s *Store) Subscribe(topic string, f func(payload string)) {
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	s.bus.subscribers[topic] = append(s.bus.subscribers[topic], f)
}

func (s *Store) send(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.bus.wake:
		}
		s.bus.mu.Lock()
		messages := s.bus.pending
		s.bus.pending = map[message]struct{}{}
		s.bus.mu.Unlock()
		if len(messages) == 0 {
			continue
		}

		rest := flushInterval
		const notify = `SELECT pg_notify('` + busChannel + `', packet) FROM unnest($1::text[]) packet`
		if _, err := collect(ctx, s.lookups, single[string], notify, pq.StringArray(s.bus.pack(messages))); err != nil {
			for lost := range messages {
				s.Publish(lost.topic, "")
			}
			rest = retryInterval
		}
		backoff.Sleep(ctx, rest)
	}
}

func (b *bus) pack(messages map[message]struct{}) (packets []string) {
	packet := []byte(b.id)
	for m := range messages {
		line := wire.Storable(m.topic + " " + m.payload + "\n")
		if len(packet)+len(line) > maxPacketBytes {
			packets = append(packets, string(packet))
			packet = packet[:len(b.id)]
		}
		packet = append(packet, line...)
	}
	return append(packets, string(packet))
}

func (s *Store) receive(ctx context.Context, patience time.Duration) {
	// A connection that hangs is given up, since not even the pings are answered.
	listener := pq.NewDialListener(&dialer{watch: &watch{patience: patience}}, s.url, retryInterval, time.Second, nil)
	go func() {
		for backoff.Sleep(ctx, patience/2) {
			_ = listener.Ping()
		}
	}()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	if err := listener.Listen(busChannel); err != nil {
		return // closed, or the database allows no LISTEN: subscribers poll as well
	}
	s.bus.deliverLoss()
	for {
		select {
		case <-ctx.Done():
			return
		case notification := <-listener.Notify:
			if notification == nil {
				s.bus.deliverLoss()
			} else {
				s.bus.deliver(notification.Extra)
			}
		}
	}
}

func (b *bus) deliver(packet string) {
	if strings.HasPrefix(packet, b.id) {
		return
	}
	_, lines, _ := strings.Cut(packet, "\n")
	for line := range strings.Lines(lines) {
		topic, payload, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		b.mu.Lock()
		subscribers := b.subscribers[topic]
		b.mu.Unlock()
		for _, f := range subscribers {
			f(payload)
		}
	}
}

func (b *bus) deliverLoss() {
	var all []func(string)
	b.mu.Lock()
	for _, subscribers := range b.subscribers {
		all = append(all, subscribers...)
	}
	b.mu.Unlock()
	for _, f := range all {
		f("")
	}
}
