package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A triggerSite is a cluster with an agent and three jobs: ok, bad, and gated, which waits for open.
type triggerSite struct {
	*testbed.ClusterSite
	t     testing.TB
	agent *testbed.Process
	dir   string
}

func newTriggerSite(t testing.TB, layout testbed.Layout) *triggerSite {
	s := &triggerSite{ClusterSite: testbed.Cluster(t, layout), t: t, dir: t.TempDir()}
	s.agent = s.Agent("local")
	s.put("jobs/ok", `"noop": {}`)
	s.put("jobs/bad", `"shell": {"script": "echo 'message=the ledger is out by 3' >> $TEJUN_OUTPUT; exit 4"}`)
	s.put("jobs/gated", `"shell": {"script": "until [ -s %[1]s/gate ]; do sleep 0.02; done; exit $(cat %[1]s/gate)", "warning_codes": [1]}`, s.dir)
	return s
}

// put defines a name such as jobs/ok, with its other attributes written without braces.
func (s *triggerSite) put(ref, format string, args ...any) {
	s.t.Helper()
	kind, name, _ := strings.Cut(ref, "/")
	s.Define(spec.Kind(kind), fmt.Sprintf(`{"name": %q, %s}`, name, fmt.Sprintf(format, args...)))
}

func (s *triggerSite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// open lets runs of gated exit with a code.
func (s *triggerSite) open(code string) { s.must(os.WriteFile(s.dir+"/gate", []byte(code), 0o600)) }

func (s *triggerSite) fire(trigger string, input ...string) wire.Firing {
	s.t.Helper()
	firing, err := s.Fire(s.t.Context(), trigger, wire.Fire{InputList: input})
	s.must(err)
	return firing
}

// firings waits until a trigger has some decided firings, and returns all that it has, oldest first.
func (s *triggerSite) firings(trigger string, least int) (all []wire.Firing) {
	s.t.Helper()
	testbed.Until(s.t, fmt.Sprint(trigger, " has ", least, " firings"), func() bool {
		var err error
		all, err = client.Collect(s.Firings(s.t.Context(), trigger))
		s.must(err)
		return len(all) >= least && !slices.ContainsFunc(all, func(f wire.Firing) bool { return f.Outcome == wire.FiringPending })
	})
	slices.Reverse(all)
	return all
}

func (s *triggerSite) runsOf(trigger string) []wire.Request {
	s.t.Helper()
	runs, err := client.Collect(s.Requests(s.t.Context(), wire.RequestFilter{Trigger: trigger}))
	s.must(err)
	return runs
}

func (s *triggerSite) status(trigger string) wire.TriggerStatus {
	s.t.Helper()
	status, err := s.TriggerStatus(s.t.Context(), trigger)
	s.must(err)
	return status
}

func (s *triggerSite) database() *sql.DB { return testbed.Open(s.t, s.DatabaseURL) }

// rewind stands in for days passing: it leaves triggers as they were when a past time was their next.
func (s *triggerSite) rewind(to time.Time, triggers ...string) {
	db := s.database()
	for _, name := range triggers {
		_, err := db.Exec(`UPDATE trigger_states SET next_at = $2, wake_at = $2, last_at = NULL, version = version + 1 WHERE name = $1`, name, to)
		s.must(err)
	}
}

// daily is a schedule whose last time, which it also returns, was some hours ago, so that no test meets a new one.
func daily() (attributes string, last time.Time) {
	last = time.Now().UTC().Add(-6 * time.Hour).Truncate(time.Hour)
	return fmt.Sprintf(`"cron": "0 %d * * *", "time_zone": "UTC"`, last.Hour()), last
}

func dateOf(t time.Time, days int) string { return t.AddDate(0, 0, days).Format(time.DateOnly) }

// A receiver is a webhook's other end. It keeps every attempt.
type receiver struct {
	*httptest.Server
	t     testing.TB
	mu    sync.Mutex
	posts []post
}

type post struct {
	wire.Notice
	header http.Header
	body   []byte
}

// receive defines a notification that posts to a new receiver. answer, if not nil, gives the status of the nth attempt.
func (s *triggerSite) receive(as *testbed.Site, name, attributes, webhook string, answer func(n int) int) *receiver {
	r := &receiver{t: s.t}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		p := post{header: request.Header}
		p.body, _ = io.ReadAll(request.Body)
		_ = json.Unmarshal(p.body, &p.Notice)
		r.mu.Lock()
		r.posts = append(r.posts, p)
		n := len(r.posts)
		r.mu.Unlock()
		if answer != nil {
			w.WriteHeader(answer(n))
		}
	}))
	s.t.Cleanup(r.Close)
	as.Define(spec.Notifications, fmt.Sprintf(`{"name": %q, %s "webhook": {%s "url_wo": "%s/hook/s3cr3t"}}`, name, attributes, webhook, r.URL))
	return r
}

func (r *receiver) await(least int) (posts []post) {
	r.t.Helper()
	testbed.Until(r.t, fmt.Sprint(least, " notices have come"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		posts = slices.Clone(r.posts)
		return len(posts) >= least
	})
	return posts
}

// delivered waits until a notification has some deliveries and none is pending, and returns them all.
func (s *triggerSite) delivered(notification string, least int) (all []wire.Delivery) {
	s.t.Helper()
	testbed.Until(s.t, notification+" has delivered", func() bool {
		var err error
		all, err = client.Collect(s.Deliveries(s.t.Context(), notification))
		s.must(err)
		return len(all) >= least && !slices.ContainsFunc(all, func(d wire.Delivery) bool { return d.State == "pending" })
	})
	return all
}

// wantEach compares one text for each item.
func wantEach[T any](t testing.TB, items []T, describe func(T) string, want ...string) {
	t.Helper()
	var got []string
	for _, item := range items {
		got = append(got, describe(item))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func dateAndFate(f wire.Firing) string {
	if f.RunID != 0 {
		return f.BusinessDate + " run"
	}
	return f.BusinessDate + " " + string(f.Outcome)
}

// wantInTurn checks that each firing's run started only after the one before had ended.
func (s *triggerSite) wantInTurn(firings []wire.Firing) {
	s.t.Helper()
	var before wire.Request
	for _, f := range firings {
		run := s.Ended(f.RunID)
		if run.State != spec.Succeeded || run.StartedAt.Before(before.EndedAt) || run.BusinessDate != f.BusinessDate || !run.ScheduledTime.Equal(f.ScheduledTime) {
			s.t.Errorf("the firing %+v has the run %+v, after one that ended at %s", f, run, before.EndedAt)
		}
		before = run
	}
}
