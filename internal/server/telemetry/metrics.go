// Package telemetry tells monitoring systems how Tejun is doing: Prometheus metrics and OpenTelemetry traces.
package telemetry

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Metrics count what one server has done. They name nothing that users have defined.
type Metrics struct {
	registry      *prometheus.Registry
	runs, tasks   map[spec.State]prometheus.Counter
	dispatchDelay prometheus.Histogram
	firingLag     prometheus.Histogram
	calls         *prometheus.CounterVec
}

// NewMetrics makes a server's metrics.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)
	byEndState := func(name, help string) map[spec.State]prometheus.Counter {
		vector := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"state"})
		counters := map[spec.State]prometheus.Counter{}
		for _, state := range spec.EndedStates {
			counters[state] = vector.WithLabelValues(string(state))
		}
		return counters
	}
	delays := func(name, help string) prometheus.Histogram {
		buckets := prometheus.ExponentialBuckets(0.001, 4, 12)
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m.runs = byEndState("tejun_runs_ended_total", "Runs that this server has ended.")
	m.tasks = byEndState("tejun_tasks_ended_total", "Tasks that this server has ended, other than those that a restart kept.")
	m.dispatchDelay = delays("tejun_dispatch_delay_seconds", "From when a task was ready until an agent claimed it.")
	m.firingLag = delays("tejun_firing_lag_seconds", "From a trigger's scheduled time until its run was submitted.")
	m.calls = with.NewCounterVec(prometheus.CounterOpts{Name: "tejun_http_calls_total", Help: "Calls of the API."}, []string{"code"})
	return m
}

// Observe counts a run's committed changes.
func (m *Metrics) Observe(run *engine.Run) {
	for _, delay := range run.Changes.Delays {
		m.dispatchDelay.Observe(delay.Seconds())
	}
	for _, n := range run.Changes.Nodes {
		if n.State.Ended() && n.Task != "" && n.ReusedFrom == 0 {
			m.tasks[n.State].Inc()
		}
		if n.State.Ended() && n.Parent == 0 {
			m.runs[n.State].Inc()
		}
	}
	// A backfill, unlike a firing, is not due at its scheduled time.
	if h := run.Header; run.IsNew(run.Root()) && h.ScheduledTime != 0 && h.Due == h.ScheduledTime {
		m.firingLag.Observe(run.Root().Created.Time().Sub(h.Due.Time()).Seconds())
	}
}

// Called counts a call by its status.
func (m *Metrics) Called(status int) { m.calls.WithLabelValues(strconv.Itoa(status)).Inc() }

// Handler serves the metrics, with the cluster's gauges unless they are nil.
func (m *Metrics) Handler(gauges *Gauges) http.Handler {
	cluster := prometheus.NewRegistry()
	cluster.MustRegister(prometheus.CollectorFunc(gauges.collect))
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, cluster}, promhttp.HandlerOpts{DisableCompression: true})
}

// Gauges are read from the database, and so are the same on every server.
type Gauges struct {
	Queues        []Queue
	AgentsUp      map[string]bool
	OverdueFiring time.Duration
	SetAside      int
	Named         func(spec.Ref) bool // whether an application or an agent may be named

	// The notifications and triggers that their user has stopped: those that may be named, and how many others.
	Stopped        []wire.Delegation
	StoppedUnnamed int
}

// A Queue is the tasks that wait for one pool of an application or an agent.
type Queue struct {
	Owner spec.Ref
	Pool  string
	Depth int
	Age   time.Duration
}

var (
	databaseUp = prometheus.NewDesc("tejun_database_up", "Whether this server could read the database.", nil, nil)
	queueDepth = prometheus.NewDesc("tejun_queue_depth", "Tasks that wait for a slot.", []string{"owner", "pool"}, nil)
	queueAge   = prometheus.NewDesc("tejun_queue_age_seconds",
		"How long the oldest of them has waited.", []string{"owner", "pool"}, nil)
	agentsDown    = prometheus.NewDesc("tejun_agents_down", "Agents with no process that is up.", []string{"agent"}, nil)
	agentsUp      = prometheus.NewDesc("tejun_agents_up", "Agents with a process that is up.", nil, nil)
	stoppedByUser = prometheus.NewDesc("tejun_stopped_by_user",
		"Notifications and triggers whose user is disabled or in no role.", []string{"definition"}, nil)
	runsSetAside  = prometheus.NewDesc("tejun_runs_set_aside", "Runs that could not be loaded, advanced or committed.", nil, nil)
	overdueFiring = prometheus.NewDesc("tejun_trigger_overdue_seconds",
		"How long the trigger that is most behind has been due.", nil, nil)
)

// collect folds all that may not be named into the series whose labels are empty.
func (s *Gauges) collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if s == nil {
		gauge(databaseUp, 0)
		return
	}
	gauge(databaseUp, 1)
	gauge(runsSetAside, float64(s.SetAside))
	gauge(overdueFiring, s.OverdueFiring.Seconds())
	for _, stopped := range s.Stopped {
		gauge(stoppedByUser, 1, stopped.String())
	}
	gauge(stoppedByUser, float64(s.StoppedUnnamed), "")

	var unnamed Queue
	for _, q := range s.Queues {
		if !s.Named(q.Owner) {
			unnamed.Depth, unnamed.Age = unnamed.Depth+q.Depth, max(unnamed.Age, q.Age)
			continue
		}
		gauge(queueDepth, float64(q.Depth), q.Owner.String(), q.Pool)
		gauge(queueAge, q.Age.Seconds(), q.Owner.String(), q.Pool)
	}
	gauge(queueDepth, float64(unnamed.Depth), "", "")
	gauge(queueAge, unnamed.Age.Seconds(), "", "")

	var up, down float64
	for name, isUp := range s.AgentsUp {
		switch {
		case isUp:
			up++
		case s.Named(spec.Ref{Kind: spec.Agents, Name: name}):
			gauge(agentsDown, 1, name)
		default:
			down++
		}
	}
	gauge(agentsUp, up)
	gauge(agentsDown, down, "")
}
