//go:build bench && linux

package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

var teams = []string{"deposits", "loans", "ledger"}

// ownNames are the words that each copy of the bank follows with its number.
var ownNames = append([]string{"core-sessions"}, teams...)

// A bank is some copies of examples/bank, with a year of nights behind them and tonight under way.
type bank struct {
	*rig
	db     *sql.DB
	dir    string // the example's files, applied
	copies int
	today  time.Time        // the business date in progress
	runs   map[string]int64 // tonight's, of the first copy, by team
}

func newBank(b *testing.B, copies int, layout testbed.Layout) *bank {
	k := &bank{rig: &rig{ClusterSite: testbed.Cluster(b, layout), b: b}, dir: b.TempDir(), copies: copies}
	k.user = k.Site
	k.today = time.Now().UTC().Add((9 - 6) * time.Hour).Truncate(24 * time.Hour) // the day starts at 06:00 in Tokyo
	var err error
	k.db, err = sql.Open("postgres", k.DatabaseURL)
	k.check(err)
	b.Cleanup(func() { k.db.Close() })
	k.exec(`SELECT setval('request_ids', ` + modelIDs + `001, false)`)
	k.Agent("local", "--slots", "25")
	k.define()
	k.storeYear()
	k.startTonight()
	return k
}

func (k *bank) exec(statement string) {
	_, err := k.db.ExecContext(k.b.Context(), statement)
	k.check(err)
}

func (k *bank) date(days int) string { return k.today.AddDate(0, 0, days).Format(time.DateOnly) }

// define applies the example, and puts its copies in a bundle. Two things are changed: today is open
// whatever day it is, and a job writes a log, and fails if there is a file of its name.
func (k *bank) define() {
	k.check(os.CopyFS(k.dir, os.DirFS(filepath.Join(testbed.Root(), "examples", "bank"))))
	script := regexp.MustCompile(`"mkdir .*`)
	for _, state := range append([]string{"platform"}, teams...) {
		file := filepath.Join(k.dir, state, "main.tf")
		text, err := os.ReadFile(file)
		k.check(err)
		edited := script.ReplaceAllLiteralString(string(text), `"echo done; test ! -e $WORK-$JOB"`)
		edited = strings.Replace(edited, `closed_dates  = ["12-31", "01-02", "01-03"]`, fmt.Sprintf("open_dates = [%q]", k.date(0)), 1)
		k.check(os.WriteFile(file, []byte(edited), 0o600))
		k.Apply(filepath.Dir(file))
	}
	bundle := object{"name": "copies"}
	for _, kind := range []spec.Kind{spec.Jobs, spec.JobSets, spec.Triggers, spec.LockPools} {
		copied := object{}
		for definition, err := range k.List(k.b.Context(), kind) {
			k.check(err)
			for number := 1; number < k.copies; number++ {
				text := string(definition)
				for _, name := range ownNames {
					text = strings.ReplaceAll(text, name, name+strconv.Itoa(number))
				}
				var named struct{ Name string }
				k.check(json.Unmarshal([]byte(text), &named))
				copied[named.Name] = json.RawMessage(text)
			}
		}
		bundle[strings.ReplaceAll(string(kind), "-", "_")] = copied
	}
	if k.copies > 1 {
		_, err := k.PutBundle(k.b.Context(), "copies", bundle)
		k.check(err)
	}
}

// failing makes a job fail until the function that it returns is called.
func (k *bank) failing(job string) (mend func()) {
	file := filepath.Join(k.dir, "work-"+job)
	k.check(os.WriteFile(file, nil, 0o600))
	return func() { k.check(os.Remove(file)) }
}

// startTonight leaves each copy's deposits at a frozen accrual, its loans done and its ledger waiting.
// In the first copy a step has failed too.
func (k *bank) startTonight() {
	k.failing("deposits-overdrafts")
	suffixes, accruals := []string{""}, []string{"jobs/deposits-accrue"}
	for number := 1; number < k.copies; number++ {
		suffixes, accruals = append(suffixes, strconv.Itoa(number)), append(accruals, fmt.Sprintf("jobs/deposits%d-accrue", number))
	}
	until := spec.Instant(time.Now().Add(time.Hour).Format(time.RFC3339))
	_, err := k.Freeze(k.b.Context(), wire.FreezeRequest{On: accruals, Reason: "the rates are late", Until: until})
	k.check(err)
	k.runs = map[string]int64{}
	for _, suffix := range suffixes {
		for _, team := range teams {
			k.runs[team+suffix] = k.Start(fmt.Sprintf(`{"job_set":%q,"business_date":%q}`, team+suffix, k.date(0)))
		}
	}
	for _, suffix := range suffixes {
		k.await(spec.Succeeded, k.runs["loans"+suffix])
	}
	k.Reach(k.runs["deposits"], "overdrafts", spec.Error)
}

// modelIDs starts the id of every request of a model night. Each copy of the night has other digits there.
const modelIDs = "7654321"

// historyTables are those that a night leaves rows in, each with a condition that picks them.
var historyTables = map[string]string{
	"runs": "true", "run_guards": "id > 0", "requests": "true", "step_index": "true", "log_chunks": "true",
	"firings": "true", "audit": "run_id IS NOT NULL",
}

// A modelNight is the rows that one real night has left, as JSON by table.
type modelNight struct {
	date         time.Time
	began, ended time.Time
	rows         map[string]string
}

// runModel runs a night, and takes its rows out of the database. If a job is named, it fails and its run is restarted.
func (k *bank) runModel(date, failingJob string) modelNight {
	night := modelNight{began: time.Now().Add(-time.Millisecond), rows: map[string]string{}}
	night.date, _ = time.Parse(time.DateOnly, date)
	mend := k.failing(failingJob)
	for _, team := range teams {
		_, err := k.Backfill(k.b.Context(), team, wire.Backfill{From: date, To: date})
		k.check(err)
	}
	ended := func(count int) {
		testbed.Until(k.b, "the night has ended", func() bool {
			return k.ask(`SELECT count(ended_at) - (SELECT count(*) FROM events) FROM runs`) == count
		})
	}
	ended(len(teams))
	mend()
	if failingJob != "" {
		k.operate(int64(k.ask(`SELECT id FROM runs WHERE state = 'ERROR'`)), wire.Restart)
		ended(len(teams) + 1)
	}
	night.ended = time.Now()
	for table, condition := range historyTables {
		var rows string
		k.check(k.db.QueryRow(`WITH gone AS (DELETE FROM ` + table + ` WHERE ` + condition + ` RETURNING *)
			SELECT json_agg(gone) FROM gone`).Scan(&rows))
		night.rows[table] = strings.ReplaceAll(rows, `"source":"backfill"`, `"source":"schedule"`)
	}
	return night
}

// dateOrTime matches a date, a timestamp, or a time in microseconds.
var dateOrTime = regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?|\b\d{16}\b`)

// on gives the rows of a table as if the night had started at 21:00 in Tokyo on another date, and had lasted so long.
func (m modelNight) on(table string, date time.Time, length time.Duration) string {
	move := func(at time.Time) time.Time {
		if at.Before(m.began) { // a scheduled time
			return at.Add(date.Sub(m.date))
		}
		share := float64(at.Sub(m.began)) / float64(m.ended.Sub(m.began))
		return date.Add(12*time.Hour + time.Duration(share*float64(length))).Truncate(time.Microsecond)
	}
	return dateOrTime.ReplaceAllStringFunc(m.rows[table], func(text string) string {
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(move(time.UnixMicro(micros)).UnixMicro(), 10)
		}
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return move(at).Format(time.RFC3339Nano)
		}
		return date.Format(time.DateOnly)
	})
}

// copyStatement inserts the rows in $1 once for each copy of the bank, under its names, and with ids that start from $2.
func (k *bank) copyStatement(table string) string {
	rows, err := k.db.Query(`SELECT column_name, udt_name FROM information_schema.columns
		WHERE table_name = $1 AND coalesce(column_default, '') NOT LIKE 'nextval%'`, table)
	k.check(err)
	defer rows.Close()
	var columns, values []string
	for rows.Next() {
		var column, kind string
		k.check(rows.Scan(&column, &kind))
		value := column
		switch {
		case kind == "int8" && (column == "id" || column == "restart_of" || strings.HasSuffix(column, "_id")):
			value = fmt.Sprintf("CASE WHEN %[1]s > 0 THEN %[1]s %% 1000 + prefix * 1000::int8 ELSE %[1]s END", column)
		case column == "idempotency_key":
			value += " || prefix"
		case kind == "text":
			value = fmt.Sprintf("replace(%s, '%s', prefix::text)", column, modelIDs)
			for _, name := range ownNames {
				value = fmt.Sprintf("replace(%s, '%[2]s', '%[2]s' || suffix)", value, name)
			}
		}
		columns, values = append(columns, column), append(values, value)
	}
	k.check(rows.Err())
	return fmt.Sprintf(`WITH model AS MATERIALIZED (SELECT * FROM json_populate_recordset(NULL::%[1]s, $1))
		INSERT INTO %[1]s (%[2]s) SELECT copied.* FROM
			(SELECT $2::int + n AS prefix, coalesce(nullif(n, 0)::text, '') AS suffix
				FROM generate_series(0, %[4]d) n OFFSET 0) copies,
			LATERAL (SELECT %[3]s FROM model OFFSET 0) copied`,
		table, strings.Join(columns, ", "), strings.Join(values, ", "), k.copies-1)
}

// storeYear gives each open day of the last year a copy of a real night of its kind, of two and a half to three hours.
func (k *bank) storeYear() {
	ordinary, friday, monthEnd := k.runModel("2024-10-29", ""), k.runModel("2024-10-25", ""), k.runModel("2024-10-31", "")
	restarted := k.runModel("2024-10-30", "deposits-aml-extract")
	year, err := k.Backfill(k.b.Context(), "deposits", wire.Backfill{From: k.date(-365), To: k.date(-1), DryRun: true})
	k.check(err)
	dates := append(slices.Clone(year.BusinessDates), k.date(0))
	tables, statements := slices.Sorted(maps.Keys(historyTables)), map[string]string{}
	for _, table := range tables {
		statements[table] = k.copyStatement(table)
	}
	k.check(each(len(tables), func(i int) error {
		for n, text := range year.BusinessDates {
			date, _ := time.Parse(time.DateOnly, text)
			model := ordinary
			switch {
			case text[:len("2006-01")] != dates[n+1][:len("2006-01")]:
				model = monthEnd
			case date.Weekday() == time.Friday:
				model = friday
			case n%10 == 0:
				model = restarted
			}
			rows := model.on(tables[i], date, time.Duration(150+n*7%30)*time.Minute)
			if _, err := k.db.Exec(statements[tables[i]], rows, 1_000_000+n*k.copies); err != nil {
				return fmt.Errorf("%s of %s: %w", tables[i], text, err)
			}
		}
		return nil
	}))
	k.exec("VACUUM ANALYZE")
	k.exec("CHECKPOINT")
}
