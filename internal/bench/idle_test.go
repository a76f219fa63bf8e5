//go:build bench && linux

package bench

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// BenchmarkIdleAgents connects 1,000 agents that make the calls of a real one with nothing to do.
func BenchmarkIdleAgents(b *testing.B) {
	r := newRig(b, 1, 0)
	realAgent := r.Agent("local")
	for _, name := range items(1000) {
		r.Define(spec.Agents, object{"name": name})
		var token wire.Token
		r.check(r.Do(b.Context(), "POST", "/v1/tokens", wire.TokenRequest{Agent: name}, &token))
		c, err := client.New(client.Config{URLs: r.URLs, Token: token.Token})
		r.check(err)
		nudges, err := c.Nudges(b.Context(), "p")
		r.check(err)
		go idle(b.Context(), c, bufio.NewScanner(nudges))
	}
	const watched = 30 * time.Second
	before := r.cpu(r.Servers[0].PID())
	for b.Loop() {
		time.Sleep(watched)
	}
	b.ReportMetric(100*(r.cpu(r.Servers[0].PID())-before).Seconds()/watched.Seconds()/float64(b.N), "%core")
	b.ReportMetric(r.peakMB(r.Servers[0].PID()), "server-MB")
	b.ReportMetric(r.megabytes(realAgent.PID(), "VmRSS"), "agent-MB")
	b.ReportMetric(r.peakMB(realAgent.PID()), "agent-peak-MB")
}

// idle checks in on each line of its stream, which has one a heartbeat.
func idle(ctx context.Context, c *client.Client, lines *bufio.Scanner) {
	for lines.Scan() {
		_, _ = c.Exchange(ctx, &wire.Exchange{Protocol: wire.Protocol, Process: "p", Root: "/", Check: true, Free: map[string]int{"default": 25}}, time.Minute)
	}
}

func (r *rig) cpu(pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	r.check(err)
	var user, system int64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	r.check(err)
	return time.Duration(user+system) * 10 * time.Millisecond
}
