//go:build bench && linux

package e2e

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

const storedTriggers = 100_000

// copyTrigger makes many triggers like one that has been saved, in the database, which is quicker than as many PUTs.
func (s *triggerSite) copyTrigger(db *sql.DB, name string, copies int) {
	_, err := db.Exec(`
		WITH marked AS (UPDATE catalog SET revision = revision + $2 RETURNING revision),
		numbered AS (SELECT $1 || '-' || n AS copy, revision - $2 + n AS number FROM marked, generate_series(1, $2::int) n),
		defined AS (
			INSERT INTO definitions (revision, kind, name, version, state, category, body, since, author, saved_at, creator, created_at)
			SELECT number, kind, copy, 1, state, category, replace(body, '"' || name || '"', '"' || copy || '"'), number, author, saved_at, creator, created_at
			FROM definitions, numbered WHERE kind = 'triggers' AND name = $1)
		INSERT INTO trigger_states (name, wake_at, next_at, anchor, holds)
		SELECT copy, wake_at, next_at, anchor, holds FROM trigger_states, numbered WHERE name = $1`, name, copies)
	s.must(err)
	for server := range s.Servers { // each reads them
		_, err := s.Through(server).TriggerStatus(s.t.Context(), name+"-1")
		s.must(err)
	}
}

func siteWithStoredTriggers(b *testing.B, servers int) (*triggerSite, *sql.DB) {
	s := newTriggerSite(b, testbed.Layout{Servers: servers})
	db := s.database()
	schedule, _ := daily()
	s.put("triggers/stored", `"job": "ok", %s`, schedule)
	s.copyTrigger(db, "stored", storedTriggers-1)
	_, err := db.Exec(`VACUUM ANALYZE`)
	s.must(err)
	return s, db
}

// committedAfter returns how long after their time some firings could be seen by another connection.
func (s *triggerSite) committedAfter(db *sql.DB, due time.Time, firings int, poll time.Duration) time.Duration {
	time.Sleep(time.Until(due))
	for count := 0; count < firings; time.Sleep(poll) {
		s.must(db.QueryRow(`SELECT count(*) FROM firings WHERE scheduled_time = $1 AND run_id IS NOT NULL`, due).Scan(&count))
		if time.Since(due) > time.Minute {
			s.t.Fatalf("only %d of %d have fired", count, firings)
		}
	}
	return time.Since(due) - poll
}

// BenchmarkIdleTriggers watches a server for long enough to include the collection that Go forces every two minutes.
func BenchmarkIdleTriggers(b *testing.B) {
	const watched = 125 * time.Second
	s, _ := siteWithStoredTriggers(b, 1)
	for b.Loop() {
		before := s.Servers[0].Usage().CPU
		time.Sleep(watched)
		b.ReportMetric(100*float64(s.Servers[0].Usage().CPU-before)/float64(watched), "%core")
	}
}

// BenchmarkFirings has an agent run the jobs meanwhile.
func BenchmarkFirings(b *testing.B) {
	for _, servers := range []int{1, 3} {
		b.Run(fmt.Sprint("servers=", servers), func(b *testing.B) {
			s, db := siteWithStoredTriggers(b, servers)
			for round := 0; b.Loop(); round++ {
				s.loneFirings(b, db, fmt.Sprint("lone", round))
				s.burstOfFirings(b, db, fmt.Sprint("burst", round))
			}
		})
	}
}

func (s *triggerSite) loneFirings(b *testing.B, db *sql.DB, name string) {
	delays := make([]time.Duration, 20)
	s.put("triggers/"+name, `"job": "ok", "repeat": {"interval": "1s", "count": %d}, "start_at": %q`, len(delays), time.Now().Add(2*time.Second).Format(time.RFC3339))
	first := s.status(name).NextTime
	for i := range delays {
		delays[i] = s.committedAfter(db, first.Add(time.Duration(i)*time.Second), 1, time.Millisecond)
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "lone-median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "lone-max-ms")
}

func (s *triggerSite) burstOfFirings(b *testing.B, db *sql.DB, name string) {
	const burst = 10_000
	due := time.Now().UTC().Add(70 * time.Second).Truncate(time.Minute)
	s.put("jobs/of-"+name, `"noop": {}`) // its own, since a new trigger skips a date that a finished one has run its job for
	s.put("triggers/"+name, `"job": %q, "cron": "%d %d * * *", "time_zone": "UTC"`, "of-"+name, due.Minute(), due.Hour())
	s.copyTrigger(db, name, burst-1)
	b.ReportMetric(s.committedAfter(db, due, burst, 25*time.Millisecond).Seconds(), "burst-s")
	var runs, triggers int
	s.must(db.QueryRow(`SELECT count(*), count(DISTINCT trigger) FROM runs WHERE scheduled_time = $1`, due).Scan(&runs, &triggers))
	if runs != burst || triggers != burst {
		b.Errorf("%d triggers have %d runs", triggers, runs)
	}
	for ; runs > 0; time.Sleep(100 * time.Millisecond) { // or the next round's firings would overlap, and be skipped
		s.must(db.QueryRow(`SELECT count(*) FROM runs WHERE ended_at IS NULL`).Scan(&runs))
	}
	b.ReportMetric(time.Since(due).Seconds(), "all-ended-s")
}
