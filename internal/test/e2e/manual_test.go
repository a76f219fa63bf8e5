package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingOrID  = regexp.MustCompile(`(?m)^#+ (.+)$|<a id="([^"]+)"`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

	nameReference     = regexp.MustCompile(`\b(tejun_\w+)\.(\w+)\.name\b`)
	variableReference = regexp.MustCompile(`\bvar\.(\w+)`)
)

// pages returns the text of every Markdown file at the top and under docs/, by its path from the top.
func pages(t *testing.T) map[string]string {
	t.Helper()
	root, texts := os.DirFS(testbed.Root()), map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		names, _ := fs.Glob(root, pattern)
		if len(names) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = string(text)
		}
	}
	return texts
}

// anchors are the fragments that GitHub gives a page.
func anchors(page string) (names []string) {
	for _, found := range headingOrID.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		heading := notInAnchors.ReplaceAllString(strings.ToLower(found[1]), "")
		names = append(names, strings.ReplaceAll(heading, " ", "-")+found[2])
	}
	return names
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for name, page := range all {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "")
		known := map[string][]string{}
		for _, link := range linkTarget.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, fragment, _ := strings.Cut(link[1], "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			if known[target] == nil {
				known[target] = append(anchors(all[target]), "")
			}
			if _, err := os.Stat(filepath.Join(testbed.Root(), target)); err != nil || !slices.Contains(known[target], fragment) {
				t.Errorf("%s: the link to %s leads nowhere", name, link[1])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for name := range all {
		if filepath.Dir(name) == "docs" && !strings.Contains(all["README.md"], "]("+name+")") {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

const requireProvider = `terraform {
  required_providers {
    tejun = { source = "terraform.local/tejun/tejun" }
  }
}
`

// Each block is a module of one configuration. The generated pages show files of examples/, which the
// provider's tests apply.
func TestTheManualsHCLValidates(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.tf":        requireProvider,
		"syukujitsu.csv": "2027/1/1,New Year\n",
		"china.ics":      "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:20270101\nSUMMARY:New Year\nEND:VEVENT\nEND:VCALENDAR\n",
	}
	for name, page := range pages(t) {
		for _, at := range fencedBlock.FindAllStringSubmatchIndex(page, -1) {
			firstLine, _, _ := strings.Cut(page[at[4]:at[5]], "\n")
			if page[at[2]:at[3]] != "hcl" || strings.HasSuffix(firstLine, ".tftest.hcl") { // a test file is no module
				continue
			}
			module := fmt.Sprintf("%s-line-%d", strings.TrimSuffix(filepath.Base(name), ".md"), strings.Count(page[:at[0]], "\n")+1)
			block := standAlone(page[at[4]:at[5]])
			if strings.Contains(block, "import {") { // allowed only in the root
				files[module+".tf"] = block
				continue
			}
			if !strings.Contains(block, "required_providers") {
				block += requireProvider
			}
			files[module+"/main.tf"] = block
			files["main.tf"] += fmt.Sprintf("module %q { source = \"./%[1]s\" }\n", module)
		}
	}
	if !strings.Contains(files["main.tf"], "README-line") {
		t.Fatal("the README's example was not found")
	}
	dir := t.TempDir()
	for name, text := range files {
		writeWithParents(t, filepath.Join(dir, name), text)
	}
	if got := testbed.Capture(t, testbed.Offline(t).Shell(dir, "terraform init >/dev/null; terraform validate")); got.Code != 0 {
		t.Errorf("%s\n%s", got.Stdout, got.Stderr)
	}
}

// standAlone puts literals in place of the resources and variables that a block leaves to its reader.
func standAlone(block string) string {
	block = nameReference.ReplaceAllStringFunc(block, func(reference string) string {
		parts := strings.Split(reference, ".")
		if strings.Contains(block, fmt.Sprintf("resource %q %q", parts[0], parts[1])) {
			return reference
		}
		return fmt.Sprintf("%q", parts[1])
	})
	return variableReference.ReplaceAllString(block, `"https://example.com/$1"`)
}

func writeWithParents(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	site.Agent("local")
	runPage(t, site.Site, "docs/tutorial.md", "SUCCEEDED")
}

func TestTheForecastPageTestsAFlowWithNoServer(t *testing.T) {
	t.Parallel()
	runPage(t, testbed.Offline(t), "docs/forecast.md", "1 passed, 0 failed", "ledger/post is expected at 06:00")
}

// runPage saves a page's hcl blocks under the name in their first line and runs its sh blocks, all in order and in
// one shell. Each command must succeed, unless its comment says that it fails. The output must have each wanted text.
func runPage(t *testing.T, site *testbed.Site, name string, wanted ...string) {
	t.Helper()
	script := []string{"set -x"}
	for _, block := range fencedBlock.FindAllStringSubmatch(pages(t)[name], -1) {
		switch language, text := block[1], block[2]; language {
		case "hcl":
			script = append(script, fmt.Sprintf("cat > %s <<'END'\n%sEND", strings.Fields(text)[1], text))
		case "sh":
			for line := range strings.Lines(strings.ReplaceAll(text, "terraform apply", "terraform apply -auto-approve")) {
				if strings.Contains(line, "# fails") {
					line = "! " + line
				}
				script = append(script, "{ "+line+"} || exit 1")
			}
		}
	}
	got := testbed.Capture(t, site.Shell(t.TempDir(), strings.Join(script, "\n")))
	isMissing := func(text string) bool { return !strings.Contains(got.Stdout, text) }
	if got.Code != 0 || slices.ContainsFunc(wanted, isMissing) {
		t.Errorf("%s\n%s", got.Stdout, got.Stderr)
	}
}
