package convert

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/crontab"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

var defaults = draft.Options{Connection: "repository", Driver: "oracle", Today: schedule.NewDate(2027, time.February, 15)}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func converted(name, text string) (*draft.Draft, error) {
	files := []File{{name, []byte(text)}}
	if name == "cards.xml" {
		files = append(files, File{"calendars.xml", []byte(sample("calendars.xml"))})
	}
	return Convert(files, "", defaults)
}

func notesOf(d *draft.Draft) string {
	var text strings.Builder
	for _, note := range d.Notes() {
		fmt.Fprintf(&text, "%s: %s: %s\n", note.Where(), map[bool]string{true: "lost", false: "note"}[note.Lost], note.Message)
	}
	return text.String()
}

func checkHCL(t *testing.T, text []byte) {
	t.Helper()
	if _, faults := hclsyntax.ParseConfig(text, "main.tf", hcl.InitialPos); faults.HasErrors() {
		t.Fatalf("%v in:\n%s", faults, text)
	}
	if !bytes.Equal(text, hclwrite.Format(text)) {
		t.Fatalf("not formatted:\n%s", text)
	}
}

func TestSamples(t *testing.T) {
	for _, name := range append([]string{"user.crontab", "cron.d/ledger", "refresh.xml"}, exportSamples...) {
		d := must(converted(name, sample(name)))
		checkHCL(t, d.HCL(true))
		for extension, got := range map[string]string{".tf": string(d.HCL(true)), ".notes": notesOf(d)} {
			file := "want/" + path.Base(name) + extension
			if *update {
				must(0, os.WriteFile("testdata/"+file, []byte(got), 0o644))
			}
			if got != sample(file) {
				t.Errorf("%s differs (go test -update rewrites it):\n%s", file, got)
			}
			for _, unwanted := range []string{"hunter2", "will not validate", "cannot be submitted"} {
				if strings.Contains(got, unwanted) {
					t.Errorf("%s has %q", file, unwanted)
				}
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, text := range map[string]string{
		"crontab": sample("user.crontab") + "0 1 * * * echo 締め\n",
		"xml":     strings.Replace(sample("refresh.xml"), "fill=", "締め=", 1),
	} {
		forms := map[string]string{
			"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
			"BOM":              "\ufeff" + text,
			"no final newline": strings.TrimSuffix(text, "\n"),
			"UTF-16":           must(utf16.String(strings.Replace(text, "UTF-8", "UTF-16", 1))),
		}
		if name == "xml" {
			forms["Shift_JIS"] = must(japanese.ShiftJIS.NewEncoder().String(strings.Replace(text, "UTF-8", "Shift_JIS", 1)))
			forms["CP932"] = strings.Replace(forms["Shift_JIS"], "Shift_JIS", "CP932", 1)
		} else {
			forms["indented"] = strings.ReplaceAll(text, "\n", " \n\t")
		}
		want := must(converted(name, text)).HCL(true)
		for form, text := range forms {
			if d, err := converted(name, text); err != nil || !bytes.Equal(d.HCL(true), want) {
				t.Errorf("%s, %s: %v, or another result", name, form, err)
			}
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "f:1: this is of no known format",
		"# nothing\nA=b\n":                   "f:1: this is of no known format",
		"\n0 1 * * * echo caf\xe9\n":         "f:2: this is not UTF-8",
		"0 1 * * * deploy /opt/run\n":        `f:1: "deploy" may be a program or a user`,
		"<jobType name='a'>\n<stepset>":      "f:2: this is not well-formed XML",
		"<html/>":                            "f:1: this XML is of no known format",
		"<?xml version='1.0' encoding='x'?>": `"x"`,
		strings.Repeat("<a>", 200):           "past the limit of 100",
		strings.Repeat("#", MaxFileSize+1):   "over the limit of 64 MiB",
	} {
		if _, err := converted("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
	for _, options := range []draft.Options{
		{Connection: "c", Driver: "oracle", TimeZone: "Tokyo"}, {Connection: "c", Driver: "db2"}, {Connection: "c", Driver: "oracle", Target: "a b"},
	} {
		if _, err := Convert([]File{{"f", []byte("@daily /bin/true")}}, "", options); err == nil {
			t.Errorf("%+v is accepted", options)
		}
	}
}

func TestJobTypesThatNeedAPerson(t *testing.T) {
	const step = `<step ID="%s" command="getFile" %s><param name="sourceFile">/f</param></step>`
	for body, want := range map[string]string{
		`<job ID="j" type="A"/>`:                                                   "would be nested in itself",
		`<job ID="j" type="Other"/>`:                                               "Other is in none of the files",
		fmt.Sprintf(step, "a", `successOf="nowhere"`):                              `will not validate: steps[0].success_of: there is no step "nowhere"`,
		fmt.Sprintf(step, "a", `restartMode="never"`):                              "the attribute restartMode of <step> is left out",
		`<step ID="a" command="repSQL"><param name="sql">call f(?)</param></step>`: "has no sqlinparam",
		`<stepset ID="s">` + fmt.Sprintf(step, "a", "") + fmt.Sprintf(step, "b", "") + `</stepset>` + fmt.Sprintf(step, "c", `failureOf="a"`): "this goes by all of s",
	} {
		notes := notesOf(must(converted("f", `<jobType name="A"><stepset type="serial">`+body+`</stepset></jobType>`)))
		if !strings.Contains(notes, want) || !strings.Contains(notes, "f:1: lost") {
			t.Errorf("%s: want %q in:\n%s", body, want, notes)
		}
	}
}

func TestEntriesThatNeedAPerson(t *testing.T) {
	for entry, want := range map[string]string{
		"0 1 * * fri-mon /bin/a":                        "the range fri-mon wraps",
		"0 1 * Nov-Feb * /bin/a":                        "the range Nov-Feb wraps",
		"DB_PASS=hunter2\n@daily /bin/a":                "DB_PASS looks like a secret",
		"@daily PGPASSWORD=hunter2 psql":                "seems to hold a secret",
		"@daily mysqldump -u app -phunter2 shop":        "seems to hold a secret",
		"@daily curl https://app:hunter2@example.com/a": "seems to hold a secret",
		"0 1 * feb-nov mon-5 /bin/a":                    "",
		`@daily PGPASSWORD="$(cat f)" mysql -p"$P" -P1`: "",
	} {
		notes := notesOf(must(converted("f", entry)))
		if !strings.Contains(notes, want) || strings.Contains(notes, "lost") != (want != "") || strings.Contains(notes, "hunter2") {
			t.Errorf("%s: want %q in:\n%s", entry, want, notes)
		}
	}
}

func TestADateFormatInAJobTypeStaysText(t *testing.T) {
	for _, format := range []string{"+%Y%m%d-%H%M%S", "+%Y-%m-%dT%H:%M", "+%d.%m.%Y_%H"} {
		d := must(converted("f", `<jobType name="A"><stepset><step ID="a" command="remoteOp">
			<param name="remoteCommand">date</param><param name="args">`+format+`</param></step></stepset></jobType>`))
		if got := d.Lookup(spec.Stepsets, "A").(*spec.Stepset).Steps[0].Command.Args[0]; got != draft.Literal(format) {
			t.Errorf("%s became %s", format, got)
		}
	}
}

// Whatever a crontab holds, the result is valid, and no entry goes in silence.
func FuzzCrontab(f *testing.F) {
	f.Add(sample("user.crontab"), false)
	f.Add(sample("cron.d/ledger"), true)
	f.Add("for=$${a}%%{b}\n\"a b\"=1\n* * * * * EOT%EOT%  x\\%%\\\n@daily %\n#\x1b\n", false)
	f.Fuzz(func(t *testing.T, text string, system bool) {
		d, err := Convert([]File{{"f", []byte(text)}}, map[bool]crontab.Kind{true: crontab.System, false: crontab.User}[system], defaults)
		if err != nil {
			return
		}
		checkHCL(t, d.HCL(true))
		if text = strings.TrimPrefix(text, "\ufeff"); strings.ContainsAny(text, "<\r") || !utf8.ValidString(text) {
			return
		}
		accounted := map[int]bool{}
		for _, note := range d.Notes() {
			for _, line := range note.Lines {
				accounted[line] = accounted[line] || note.Lost
			}
			if strings.Contains(note.Message, "will not validate") && !strings.Contains(text, "will not validate") {
				t.Fatal(note.Message)
			}
		}
		for _, item := range d.Items {
			accounted[item.Place.Line] = accounted[item.Place.Line] || item.Kind == spec.Triggers
		}
		for i, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !strings.Contains(line, "=") && !accounted[i+1] {
				t.Fatalf("line %d is dropped: %q", i+1, line)
			}
		}
	})
}

func FuzzJobType(f *testing.F) {
	f.Add(sample("refresh.xml"))
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := converted("f", text); err == nil {
			checkHCL(t, d.HCL(true))
		}
	})
}
