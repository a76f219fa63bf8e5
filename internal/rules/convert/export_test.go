package convert

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

var exportSamples = []string{"night.jil", "cards.xml", "loans.json", "kessan.ajs"}

// zoned returns a draft's definitions as Terraform would, once it has the variable time_zone.
func zoned(d *draft.Draft) (refs []spec.Ref) {
	for _, item := range d.Items {
		if trigger, ok := item.Definition.(*spec.Trigger); ok && trigger.TimeZone == "" {
			trigger.TimeZone = "Asia/Tokyo"
		}
		if item.Definition != nil {
			refs = append(refs, spec.Ref{Kind: item.Kind, Name: item.Definition.Metadata().Name})
		}
	}
	return refs
}

// estateFaults makes the checks that a server makes across definitions.
func estateFaults(d *draft.Draft) (faults []spec.Fault) {
	refs := zoned(d)
	referrers := map[spec.Ref][]spec.Ref{}
	var triggers []*spec.Trigger
	var roots []spec.Ref
	for _, ref := range refs {
		definition := d.Lookup(ref.Kind, ref.Name)
		faults = slices.Concat(faults, draft.Faults(ref.Kind, definition), spec.CheckNeeds(definition, d))
		for _, reference := range spec.References(definition) {
			referrers[reference.Ref] = append(referrers[reference.Ref], ref)
			if d.Lookup(reference.Kind, reference.Name) == nil {
				faults = append(faults, spec.Fault{Location: ref.String(), Message: "there is no " + reference.String()})
			}
		}
		switch definition := definition.(type) {
		case spec.Flow:
			_, inTree := spec.NewTree(ref, d)
			faults, roots = slices.Concat(faults, inTree, spec.CheckLockPools(definition, d)), append(roots, ref)
		case *spec.Trigger:
			triggers = append(triggers, definition)
			faults = append(faults, spec.CheckDays([]spec.Ref{ref}, d)...)
			if calendar, found := d.Lookup(spec.Calendars, definition.Calendar).(*spec.Calendar); found {
				faults = append(faults, definition.CheckCalendar(calendar)...)
			}
			if definition.IsEnabled() {
				faults = append(faults, spec.Fault{Location: ref.String(), Message: "is enabled"})
			}
		}
	}
	named := func(ref spec.Ref) []spec.Ref { return referrers[ref] }
	return slices.Concat(faults, spec.CheckDays(roots, d), spec.CheckNeedCycles(roots, d, named), spec.CheckTriggerCycles(triggers))
}

func TestExportsAreAccountedFor(t *testing.T) {
	for name, want := range map[string]string{
		"night.jil":  "12 read, 12 carried over, 0 to do; 10 read, 9 carried over, 1 to do",
		"cards.xml":  "9 read, 8 carried over, 1 to do; 10 read, 9 carried over, 1 to do",
		"loans.json": "4 read, 4 carried over, 0 to do; 2 read, 2 carried over, 0 to do",
		"kessan.ajs": "9 read, 8 carried over, 1 to do; 7 read, 7 carried over, 0 to do",
	} {
		d := must(converted(name, sample(name)))
		if got := fmt.Sprint(d.Summary.Jobs, "; ", d.Summary.Dependencies); got != want {
			t.Errorf("%s: %s", name, got)
		}
		if faults := estateFaults(d); len(faults) > 0 {
			t.Errorf("%s: %v", name, faults)
		}
	}
}

func TestExportsAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, name := range exportSamples {
		text := sample(name)
		forms := map[string]string{
			"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
			"BOM":              "\ufeff" + text,
			"no final newline": strings.TrimSuffix(text, "\n"),
			"trailing spaces":  strings.ReplaceAll(text, "\n", " \t\n"),
			"UTF-16":           must(utf16.String(text)),
		}
		if name == "kessan.ajs" { // the second bytes of 表 and ソ are backslashes
			forms["Shift_JIS"] = must(japanese.ShiftJIS.NewEncoder().String(text))
		}
		want := must(converted(name, text)).HCL(true)
		for form, text := range forms {
			if d, err := converted(name, text); err != nil || !bytes.Equal(d.HCL(true), want) {
				t.Errorf("%s, %s: %v, or another result", name, form, err)
			}
		}
	}
}

func TestBadExportsNameTheLineAndTheCause(t *testing.T) {
	noBOM := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder()
	for text, want := range map[string]string{
		"insert_job: a\ncommand: x\ndescription: \"one\ntwo":     "f:3: a quoted value starts here and never ends",
		"insert_job: a\n/* one":                                  "f:2: a comment starts here and never ends",
		"insert_job: a\ncommand: x\nmachi":                       `f:3: the line that starts with "machi" cannot be read`,
		"insert_job: a\ncommand: x\ninsert_job:":                 "f:3: insert_job has no name",
		"insert_job: a\u00a0job_type: b":                         "f:1: insert_job has a no-break space",
		"machine: m\ninsert_job: a":                              "f:1: machine comes before any insert_job",
		"insert_job: a\ndescription: caf\xe9":                    "f:2: this is not UTF-8",
		"calendar: c\n01/02/2027\n31/03/2027":                    `f:3: "31/03/2027" is no date`,
		must(noBOM.String("insert_job: a")):                      "f:1: this is not UTF-8: it has a NUL",
		"<DEFTABLE>\n<FOLDER FOLDER_NAME='a'>\n<JOB":             "f:3: this is not well-formed XML: the file is cut short",
		"<DEFTABLE>\n<FOLDER FOLDER_NAME='caf\xe9'/></DEFTABLE>": "f:2: this is not well-formed XML: invalid UTF-8",
		"<DEFTABLE/>": "f:1: this holds no folder",
		"<DEFCAL><CALENDAR NAME='c'>\n<YEAR DAYS='Y'/></CALENDAR></DEFCAL>":    "f:2: a calendar's year needs",
		"{\n\"a\": {\"Type\":\n\"Fol":                                          "f:3: this is not well-formed JSON: the file is cut short",
		"{\n\"a\": 1,\n}":                                                      "this is not well-formed JSON: invalid character",
		`{"name": "package"}`:                                                  "f:1: this holds no folder",
		"unit=a,,,;\n{\nty=n;\nunit=b,,,;\n{\nty=j;\n}":                        "f:1: the unit a starts here and has no closing brace",
		"unit=a,,,;\n{\ncm=\"one#\";\n}":                                       "f:3: the value of cm has no closing quotation mark",
		"unit=a,,,;\n{\nty=n\n}":                                               "f:3: the value of ty has no semicolon",
		"unit=a,,,;\n{\ncm=\"\x82\xa0\xff\";\n}":                               "f:3: this is neither UTF-8 nor Shift_JIS",
		must(japanese.EUCJP.NewEncoder().String("unit=a,,,;\n{\ncm=\"締め\";}")): "f:3: this is neither UTF-8 nor Shift_JIS",
		strings.Repeat("unit=a,,,;{ty=n;", 40):                                 "past the limit of 30",
		"\n\nSCHEDULE HOST#DAILY\nON EVERYDAY\n":                               "f:3: this is of no known format",
	} {
		if _, err := converted("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

// JIL has no mark for its end, so a cut at the end of a value cannot be seen. The other formats have one.
func TestNoCutExportIsAccepted(t *testing.T) {
	placed := regexp.MustCompile(`^f:\d+: `)
	for _, name := range []string{"cards.xml", "loans.json", "kessan.ajs"} {
		text := strings.TrimSpace(sample(name))
		for length := 1; length < len(text); length += 7 {
			if _, err := converted("f", text[:length]); err == nil || !placed.MatchString(err.Error()) {
				t.Fatalf("%s, cut at %d: %v", name, length, err)
			}
		}
	}
}

func TestJILIsSplitWhereAutoSysSplitsIt(t *testing.T) {
	for line, want := range map[string]string{
		`command: /bin/a machine: m owner: o`:         "/bin/a",
		`command: echo status: ok /* why */`:          "echo status: ok",
		`command: rm /tmp/x /*.bak # all`:             "rm /tmp/x /*.bak # all",
		`command: "echo \"machine: m\" 10\:30"`:       `echo "machine: m" 10:30`,
		`command: "/opt/my dir/a" "b" std_in_file: f`: "exec <f\n\"/opt/my dir/a\" \"b\"\n",
		`COMMAND : curl https://example.com:8443/a`:   "curl https://example.com:8443/a",
	} {
		d := must(converted("f", "insert_job: a job_type: c\n"+line))
		if got := d.Lookup(spec.Jobs, "a").(*spec.Job).Shell.Script; got != want {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

func TestAPasswordInAnExportIsATodo(t *testing.T) {
	for _, text := range []string{
		"insert_job: a\ncommand: sqlplus scott/hunter2@core",
		"insert_job: a\ncommand: /bin/a\nenvvars: DB_PASSWORD=hunter2",
		"insert_job: a\ncommand: /bin/a\nenvvars: DB_LOGIN=scott/hunter2",
		`unit=a,,,;{ty=j;sc="/bin/a";env="FTP_PW=hunter2";}`,
		"insert_job: a\ncommand: /bin/a\ndescription: \"use password=hunter2\"",
		`<DEFTABLE><FOLDER><JOB CMDLINE="a --password %%P"><VARIABLE NAME="%%P" VALUE="hunter2"/></JOB></FOLDER></DEFTABLE>`,
		`unit=a,,,;{ty=j;sc="/bin/a";env="PGPASSWORD=hunter2";}`,
	} {
		if notes := notesOf(must(converted("f", text))); !strings.Contains(notes, "a secret") || strings.Contains(notes, "hunter2") {
			t.Errorf("%s:\n%s", text, notes)
		}
	}
}

func TestARerunLimitLeavesACycleItsInterval(t *testing.T) {
	const cycle, limit = `"Rerun": {"Every": "2", "Units": "Hours"}`, `"RerunLimit": {"Times": "2"}`
	for _, settings := range []string{cycle + "," + limit, limit + "," + cycle} {
		d := must(converted("f", `{"f": {"Type": "Folder", "a": {"Type": "Job:Command", "Command": "a", `+settings+`}}}`))
		trigger, _ := d.Lookup(spec.Triggers, "a").(*spec.Trigger)
		if trigger == nil || !slices.Equal(trigger.Datetime.Hours, []int{7, 9, 11}) {
			t.Errorf("%s gives:\n%s", settings, d.HCL(false))
		}
	}
}

// Whatever a file holds, what comes of it is valid as a whole.
func fuzzExport(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := converted("f", text)
		if err != nil || d.Summary == nil {
			return
		}
		checkHCL(t, d.HCL(true))
		checkHCL(t, d.Bundle("f", true))
		if faults := estateFaults(d); len(faults) > 0 {
			t.Fatal(faults)
		}
	})
}

func FuzzJIL(f *testing.F) { fuzzExport(f, sample("night.jil")) }

func FuzzControlMXML(f *testing.F) {
	calendars, _, _ := strings.Cut(sample("calendars.xml"), "</DEFCAL>")
	_, folders, _ := strings.Cut(sample("cards.xml"), "<DEFTABLE>")
	fuzzExport(f, sample("cards.xml"), strings.Replace(calendars, "DEFCAL", "DEFTABLE", 1)+folders)
}

func FuzzControlMJSON(f *testing.F) { fuzzExport(f, sample("loans.json")) }

func FuzzJP1(f *testing.F) { fuzzExport(f, sample("kessan.ajs")) }
