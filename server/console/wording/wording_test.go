package wording

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
)

func inTokyo(at time.Time) string {
	return at.In(time.FixedZone("JST", 9*3600)).Format("01-02 15:04 MST")
}

func TestText(t *testing.T) {
	for english, want := range map[string]string{
		"exit code 3":                       "終了コード 3",
		"held by bob: it is empty":          "bob が保留しました: it is empty",
		`"many" is not a number`:            `"many" は数値ではありません`,
		"it starts at 2027-03-31T13:00:00Z": "03-31 22:00 JST に開始します",
		"request 7 (step post) is ERROR, so hold does not apply to it; retry or skip it": "リクエスト 7（ステップ post） は「エラー」のため、" +
			"保留はできません。再試行またはスキップしてください",
		"request 7 is RUNNING; only HOLD, HOLDING and TERMINATING can be resumed": "リクエスト 7 は「実行中」です。再開できるのは、保留中か打ち切り中のものだけです",
		"cannot start /bin/x: its lines end in CRLF; save it with LF":             "/bin/x を起動できません: 改行が CRLF です。LF で保存してください",
		// What others have written stays as it is.
		"ORA-00942: table or view does not exist; see the log, twice": "",
		"step by step, then":             "",
		"/in/2027-03-31T13:00:00Z.csv":   "",
		strings.Repeat("a; b, c: ", 400): "",
	} {
		if want == "" {
			want = english
		}
		if got := (Reader{Japanese: true, Time: inTokyo}).Text(english); got != want {
			t.Errorf("%.80q: got %.200q, want %.200q", english, got, want)
		}
	}
}

func TestReason(t *testing.T) {
	at := time.Date(2027, 3, 31, 13, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		why               *reason.Reason
		english, japanese string
	}{
		{nil, "", ""},
		{reason.StartsAt.With(at), "it starts at 03-31 22:00 JST", "03-31 22:00 JST に開始します"},
		{reason.StepEnded.With("job", "ERROR"), "step job ended ERROR", "ステップ job が「エラー」で終了しました"},
		{reason.Because.With(reason.HeldBy.With("bob"), reason.Text("retry")), "held by bob: retry", "bob が保留しました: retry"},
		{reason.Text("the agent has stopped"), "the agent has stopped", "エージェントが停止しました"},
	} {
		english, japanese := Reader{Time: inTokyo}.Reason(c.why), Reader{Japanese: true, Time: inTokyo}.Reason(c.why)
		if english != c.english || japanese != c.japanese {
			t.Errorf("got %q and %q, want %q and %q", english, japanese, c.english, c.japanese)
		}
	}
}

// sources returns the product's Go files by path, with each string that is written in parts joined.
func sources(t *testing.T) map[string]string {
	const root = "../../.."
	joint, files := regexp.MustCompile(`"\s*\+\s*"`), map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(filepath.Join(root, path))
		files[path] = joint.ReplaceAllString(string(source), "")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestMessagesMatchTheSource(t *testing.T) {
	files, translated := sources(t), messages()
	var all strings.Builder
	for _, source := range files {
		all.WriteString(source)
	}
	for english, japanese := range translated {
		literals, verbs := parseFormat(english)
		for _, literal := range literals {
			if !strings.Contains(all.String(), strings.TrimSpace(literal)) {
				t.Errorf("ja.json has %q, but no source says %q", english, literal)
			}
		}
		if _, own := parseFormat(japanese); len(own) != len(verbs) || strings.Contains(japanese, "%d") {
			t.Errorf("%q needs the arguments of %q, each as a string", japanese, english)
		}
	}

	// These are the refusals of what an operator does to runs and triggers.
	operated := regexp.MustCompile(`^internal/(rules/engine/|server/trigger/|server/service/(run|trigger|freeze))`)
	answersAgents := regexp.MustCompile(`/trigger_(files|remote)\.go$`)
	refusal := regexp.MustCompile(`wire\.(?:Conflictf\(|Problemf\([\w.]+,|Invalidf\([^,]+,)\s*("(?:[^"\\]|\\.)*")`)
	for _, english := range reason.English.Formats {
		translated[english] = english
	}
	for path, source := range files {
		if !operated.MatchString(path) || answersAgents.MatchString(path) {
			continue
		}
		for _, found := range refusal.FindAllStringSubmatch(source, -1) {
			format, _ := strconv.Unquote(found[1])
			if translated[format] == "" && format != "%v" {
				t.Errorf("%s: server/console/wording/ja.json lacks %q", path, format)
			}
		}
	}
}
