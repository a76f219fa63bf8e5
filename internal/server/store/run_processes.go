package store

import (
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An AgentProcess is one `tejun agent`, as the servers have heard from it.
type AgentProcess struct {
	Key    string    `json:"key"`
	Agent  string    `json:"agent"`
	Host   string    `json:"host"`
	Pools  []string  `json:"pools"`
	SeenAt time.Time `json:"seen_at"`
	LeftAt time.Time `json:"left_at"`
	Lost   bool      `json:"-"`

	Features []string       `json:"features"` // see attributes.Features
	Slots    map[string]int `json:"slots"`    // by pool; nil if it has not said
	Draining bool           `json:"draining"`
	Unable   string         `json:"unable"` // why it can start no task
}

// SeeProcesses records when processes were last heard from, or hung up.
func (s *Store) SeeProcesses(ctx context.Context, processes []AgentProcess) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO agent_processes AS p (key, agent, host, pools, seen_at, left_at, features, draining, unable, slots)
		SELECT * FROM json_to_recordset($1) u (key text, agent text, host text, pools text, seen_at timestamptz, left_at timestamptz,
			features text, draining boolean, unable text, slots text) ORDER BY key
		ON CONFLICT (key) DO UPDATE SET host = coalesce(nullif(excluded.host, ''), p.host), pools = coalesce(excluded.pools, p.pools),
			slots = coalesce(excluded.slots, p.slots),
			lost = p.lost AND excluded.seen_at <= p.seen_at,
			seen_at = greatest(p.seen_at, excluded.seen_at), left_at = greatest(p.left_at, excluded.left_at),
			(features, draining, unable, unable_told) = ( -- another server may have heard from it later
				SELECT excluded.features, excluded.draining, excluded.unable, p.unable_told AND excluded.unable <> ''
					WHERE excluded.seen_at >= p.seen_at
				UNION ALL SELECT p.features, p.draining, p.unable, p.unable_told WHERE excluded.seen_at < p.seen_at)`,
		asJSON(processes))
	return err
}

// TellOfInability raises agent_down for a process that is on record as unable: once, until it has been able again.
func (s *Store) TellOfInability(ctx context.Context, key string) error {
	_, err := s.db.ExecContext(ctx, `
		WITH told AS (UPDATE agent_processes SET unable_told = true WHERE key = $1 AND unable <> '' AND NOT unable_told RETURNING *)
		INSERT INTO events (type, object, reason)
		SELECT 'agent_down', 'agents/' || agent, format('its process on %s is unable to take tasks: %s', host, unable) FROM told`, key)
	return err
}

// Pulses reads, of each process that is not lost, no more than tells what it can take. A lost one is
// among them if it holds a claim, as a server that was frozen in mid-call may have given it one.
func (s *Store) Pulses(ctx context.Context) ([]AgentProcess, error) {
	return collect(ctx, s.db, func(p *AgentProcess) []any {
		return []any{&p.Key, &p.Agent, &p.SeenAt, &p.LeftAt, fromJSON{&p.Pools}, fromJSON{&p.Features}, &p.Draining, &p.Unable}
	}, `SELECT key, agent, seen_at, left_at, pools, features, draining, unable FROM agent_processes
		WHERE NOT lost OR (SELECT true FROM signposts WHERE kind = 'process' AND name = key
			AND NOT EXISTS (SELECT FROM runs_set_aside WHERE id = root_id) LIMIT 1)`)
}

// A BusyProcess is a process and how many attempts it holds.
type BusyProcess struct {
	AgentProcess
	Running int
}

// Processes reads every process, by key.
func (s *Store) Processes(ctx context.Context) ([]BusyProcess, error) {
	return collect(ctx, s.db, func(p *BusyProcess) []any {
		return []any{&p.Key, &p.Agent, &p.Host, fromJSON{&p.Pools}, &p.SeenAt, &p.LeftAt, &p.Lost, &p.Draining, &p.Unable, &p.Running}
	}, `SELECT key, agent, host, pools, seen_at, left_at, lost, draining, unable, coalesce(running, 0)
		FROM agent_processes LEFT JOIN (SELECT process AS key, count(*) AS running FROM claimed GROUP BY process) busy USING (key)
		ORDER BY key`)
}

// LoseProcess marks a process as lost, unless it has been heard from since. If that leaves its agent
// with none, it raises agent_down: once, however many servers find out together.
func (s *Store) LoseProcess(ctx context.Context, process AgentProcess, reason string) error {
	return s.InTx(ctx, func(tx *Tx) error {
		const lockAll = `SELECT FROM agent_processes WHERE agent = $1 ORDER BY key FOR UPDATE`
		if _, err := tx.ExecContext(ctx, lockAll, process.Agent); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			WITH lost AS (UPDATE agent_processes SET lost = true WHERE key = $1 AND seen_at = $2 AND NOT lost RETURNING agent)
			INSERT INTO events (type, object, reason) SELECT 'agent_down', 'agents/' || agent, $3 FROM lost
			WHERE NOT EXISTS (SELECT FROM agent_processes p WHERE p.agent = lost.agent AND key <> $1 AND NOT p.lost)`,
			process.Key, process.SeenAt, wire.Storable(reason))
		return err
	})
}

// ForgetLostProcesses deletes the processes that have been lost for a week, and the copies that have been silent for a day.
func (s *Store) ForgetLostProcesses(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `
		DELETE FROM agent_copies WHERE seen_at < now() - interval '1 day';
		DELETE FROM agent_processes WHERE lost AND seen_at < now() - interval '7 days'`)
	return err
}

// A HeldAttempt is a claim on record.
type HeldAttempt struct {
	wire.AttemptID
	State spec.State
}

func heldFields(a *HeldAttempt) []any { return []any{&a.Run, &a.Request, &a.Attempt, &a.State} }

const heldAttempts = `SELECT root_id, id, attempt, state FROM signposted WHERE kind = 'process' AND name = $1`

// HeldAttempts lists the claims of a process, and the attempts that are in doubt on it. Those have ended.
func (s *Store) HeldAttempts(ctx context.Context, process string) ([]HeldAttempt, error) {
	return collect(ctx, s.db, heldFields, heldAttempts+`
		UNION ALL SELECT root_id, id, attempt, state FROM signposted WHERE kind = 'queue' AND name = $2`,
		process, engine.DoubtQueue(process))
}

// HeldInSilence lists the claims of a process, or none if it has been heard from since.
func (s *Store) HeldInSilence(ctx context.Context, process AgentProcess) ([]HeldAttempt, error) {
	return collect(ctx, s.db, heldFields,
		heldAttempts+` AND EXISTS (SELECT FROM agent_processes WHERE key = $1 AND seen_at = $2)`, process.Key, process.SeenAt)
}

// InDoubtOn lists the attempts that are in doubt on any process of an agent.
func (s *Store) InDoubtOn(ctx context.Context, agent string) ([]HeldAttempt, error) {
	// In the C collation, 0 follows /.
	return collect(ctx, s.db, heldFields, `SELECT root_id, id, attempt, state FROM signposted
		WHERE kind = 'queue' AND name >= $1 || '/' AND name < $1 || '0' ORDER BY id`, engine.DoubtQueue(agent))
}

// InDoubtIn lists the attempts of a run that are in doubt. It does not read the run, which may be large or unreadable.
func (s *Store) InDoubtIn(ctx context.Context, run int64) ([]HeldAttempt, error) {
	return collect(ctx, s.db, heldFields, `SELECT root_id, id, attempt, state FROM signposted
		WHERE kind = 'queue' AND name >= $1 AND name < rtrim($1, '/') || '0' AND root_id = $2 ORDER BY id`, engine.DoubtQueue(""), run)
}
