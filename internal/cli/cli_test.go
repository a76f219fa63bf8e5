package cli

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func call(t *testing.T, args ...string) (stdout, stderr string, code int) {
	var out, err strings.Builder
	code = execute(t.Context(), "1.2.3", args, &out, &err)
	return out.String(), err.String(), code
}

func TestAnErrorIsOneLine(t *testing.T) {
	t.Setenv("TEJUN_URL", "")
	for want, args := range map[string][]string{
		"Did you mean this? restart":      {"restrat"},
		"see `tejun runs --help`":         {"runs", "--nope"},
		"usage: tejun show ID [PATH]":     {"show"},
		"set TEJUN_URL":                   {"runs"},
		`"\x1b[2J" is not an id`:          {"why", "\x1b[2J", "--url", "http://localhost"},
		"argument 3 is not PARAMETER=VAL": {"run", "a", "key=top", "secret", "--url", "http://localhost"},
		"usage: tejun terminate ID":       {"terminate", "1", "step"},
		`"--since" flag: write a time`:    {"runs", "--since", "01/03/2027"},
		`"done" is not one of [active`:    {"steps", "--state", "failed,done"},
		"argument 4 is not PARAMETER=VAL": {"retry", "1", "post", "key=top", "secret", "--url", "http://localhost"},
		"need the name of a trigger":      {"next", "--after", "30d", "--url", "http://localhost"},
		`--time-zone: "Tokyo" is not`:     {"convert", "cli_test.go", "--time-zone", "Tokyo"},
		`open no\x1bfile`:                 {"convert", "no\x1bfile"},
	} {
		stdout, stderr, code := call(t, args...)
		if code != 1 || stdout != "" || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%q: status %d, %q, %q", args, code, stdout, stderr)
		}
	}
}

func TestAVariableStandsForAFlagThatIsNotGiven(t *testing.T) {
	t.Setenv("TEJUN_JSON", "true")
	t.Setenv("TEJUN_TOKEN", "hunter2")
	if stdout, _, _ := call(t, "version"); !strings.Contains(stdout, `"version": "1.2.3"`) {
		t.Errorf("with the variable: %s", stdout)
	}
	if stdout, _, _ := call(t, "version", "--json=false"); !strings.HasPrefix(stdout, "tejun 1.2.3") {
		t.Errorf("with the flag too: %s", stdout)
	}
	if stdout, _, _ := call(t, "runs", "--help"); strings.Contains(stdout, "hunter2") {
		t.Error("help shows the token")
	}
	t.Setenv("TEJUN_JSON", "perhaps")
	if _, stderr, code := call(t, "version"); code != 1 || !strings.Contains(stderr, "TEJUN_JSON") {
		t.Errorf("with a bad value: %s", stderr)
	}
}

// parsed returns a command with its flags set from the arguments and the variables.
func parsed(t *testing.T, args ...string) *cobra.Command {
	cmd, flags, err := (&app{}).rootCommand().Find(args)
	if err = errors.Join(err, cmd.ParseFlags(flags), readVariables(cmd)); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func TestVariablesThatAreNotMeantAsFlags(t *testing.T) {
	for name, value := range map[string]string{
		"REQUEST_ID": "7", "ATTEMPT": "2", "BUSINESS_DATE": "2027-03-31", "INPUT": "/list", "TOKEN_FILE": "/token",
	} {
		t.Setenv("TEJUN_"+name, value)
	}
	for _, c := range []struct{ command, flag, want string }{
		{"run", "business-date", "2027-03-31"},
		{"runs", "business-date", ""},
		{"logs", "attempt", "0"},
		{"fire", "input-item", "[]"},
		{"runs", "token-file", "/token"},
		{"runs --token mine", "token-file", ""},
	} {
		if got := parsed(t, strings.Fields(c.command)...).Flag(c.flag).Value.String(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestFaultsNameWhatWasTyped(t *testing.T) {
	got := (&app{}).explain(parsed(t, "run", "--target", "db", "--business-date", "31/3"), wire.Invalid(
		spec.Fault{Location: "targets[0]", Message: "is gone"},
		spec.Fault{Location: "business_date", Message: "is no date"},
		spec.Fault{Location: "values.size", Message: "is no number"},
		spec.Fault{Location: "list_values.days", Message: "days is required"},
		spec.Fault{Location: "jobs/a:targets[0]", Message: "is gone"},
	))
	want := []string{"--target: is gone", "--business-date: is no date", "size: is no number", "days is required", "jobs/a:targets[0]: is gone"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTree(t *testing.T) {
	start := time.Date(2027, 3, 31, 22, 0, 0, 0, time.UTC)
	request := func(id, parent int64, path string, order int, state spec.State) wire.Request {
		return wire.Request{ID: id, RootID: 1, ParentID: parent, Path: path, Order: order, State: state, StartedAt: start}
	}
	root, item, kept := request(1, 0, "", 0, spec.Running), request(4, 2, "load/7", 0, spec.Error), request(3, 1, "fetch", 0, spec.Succeeded)
	root.JobSet, kept.Reused = "close", true
	item.Item, item.Message, item.ExitCode, item.EndedAt = "東京", "\x1b]0;x\a\n\u202e", new(2), start.Add(1500*time.Millisecond)
	got := newScreen(&strings.Builder{}).treeLines(wire.Outline{
		Requests: []wire.Request{root, request(2, 1, "load", 1, spec.Running), kept, item},
		Folds:    []wire.Fold{{ParentID: 2, Counts: wire.Counts{spec.Ready: 99_000, spec.Succeeded: 999}}, {ParentID: 3, Counts: wire.Counts{spec.Succeeded: 2}}},
		Leaves:   wire.Counts{spec.Ready: 99_000, spec.Succeeded: 1001, spec.Error: 1},
	}, start.Add(61*time.Minute))[1:]
	want := []string{
		`close                ● RUNNING    1h01m  #1`,
		`├─ fetch             ✓ SUCCEEDED         #3  2 steps; kept`,
		`└─ load              ● RUNNING    1h01m  #2`,
		`   ├─ 7 東京         ✗ ERROR      1.5s   #4  exit code 2; \x1b]0;x\a\n\u202e`,
		`   └─ … 99,999 more  99,000 READY, 999 SUCCEEDED`,
		`100,002 steps: 99,000 READY, 1,001 SUCCEEDED, 1 ERROR`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestALiveViewWritesOverItselfAndNeverWraps(t *testing.T) {
	var out strings.Builder
	view := liveView{screen: newScreen(&out)}
	view.draw([]string{"one", "a long line"}, 6)
	view.draw(nil, 6)
	if want := "one\x1b[K\na lo…\x1b[K\n\r\x1b[2A\x1b[2M"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestSplitValues(t *testing.T) {
	given, err := parseValues([]string{"plain=a=b", "one=x", "none=", "two=1", "two=", "unknown="}, 0)
	if err != nil {
		t.Fatal(err)
	}
	values, lists := splitValues(given, slices.Values([]spec.Parameter{{Name: "plain"}, {Name: "one", Type: "list"}, {Name: "none", Type: "list"}}))
	if !reflect.DeepEqual(values, map[string]string{"plain": "a=b", "unknown": ""}) ||
		!reflect.DeepEqual(lists, map[string][]string{"one": {"x"}, "none": {}, "two": {"1", ""}}) {
		t.Errorf("got %v and %v", values, lists)
	}
}

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 3, 31, 22, 0, 0, 0, time.FixedZone("JST", 9*3600))
	for text, want := range map[string]spec.Instant{
		"1d2h":                 "2027-03-30T20:00:00+09:00",
		"2027-03-01":           "2027-03-01T00:00:00+09:00",
		"2027-03-01 09:30":     "2027-03-01T09:30:00+09:00",
		"2027-03-01T00:00:00Z": "2027-03-01T00:00:00Z",
		"01/03/2027":           "",
	} {
		if got, err := parseTime(text, now, true); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestALongLineInJSONIsCutBetweenCharacters(t *testing.T) {
	var out, got strings.Builder
	line, lines := strings.Repeat("日", longestLogLine), &jsonLines{to: &out}
	for part := range slices.Chunk([]byte(line), 32<<10) {
		if _, err := lines.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := lines.flush(); err != nil {
		t.Fatal(err)
	}
	for text := range strings.Lines(out.String()) {
		var object struct{ Text string }
		if err := json.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		got.WriteString(object.Text)
	}
	if got.String() != line {
		t.Errorf("%d characters are damaged", strings.Count(got.String(), "\uFFFD"))
	}
}

func TestALogLineIsMadeLegible(t *testing.T) {
	if got := legible("10%\r\x1b[31m100%\x1b[0m\tdone\r\n"); got != "100%    done" {
		t.Errorf("got %q", got)
	}
}
