package console_test

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A desk is one site and one browser, which the stories of a test share. Each starts signed in as the admin.
type desk struct {
	*browser
	admin, controller nodetest.Caller
	database          *sql.DB
}

type story struct {
	name string
	play func(desk)
}

func atDesk(t *testing.T, stories ...story) {
	s := startSite(t)
	s.Define("jobs/ok", `"noop":{}`)
	s.Define("jobs/fail", `"shell":{"script":"exit 3"}`)
	controller := s.User("controller", "read on *")
	s.Define("jobs/sign", `"approval":{"role":"controller","prompt":"Is it right?"}`)
	database := testbed.Open(t, s.Config.DatabaseURL)
	shared := startBrowser(t, "status of 4")
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			d := desk{browser: &browser{t, shared.ctx}, admin: s.Caller, controller: controller, database: database}
			d.admin.T, d.controller.T = t, t
			defer d.describeFailure()
			d.signIn(d.admin, "/whoami")
			story.play(d)
		})
	}
}

func (b *browser) describeFailure() {
	if b.t.Failed() {
		ctx, cancel := context.WithTimeout(b.ctx, patience)
		defer cancel()
		text, _ := chromedp.Run(ctx, chromedp.Evaluate[string](
			`location.href + " " + (document.querySelector("dialog[open]") ?? document.querySelector("main")).innerText`))
		b.t.Logf("the page is %.2500q", text)
	}
}

func (d desk) signIn(user nodetest.Caller, path string) { d.open(signInLink(user, path)) }

func (d desk) visit(path string) { d.open(d.admin.URL + path) }

func (b *browser) script(format string, args ...any) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void]("{" + fmt.Sprintf(format, args...) + "}"))
}

// paste puts a text in place of a field's, as a paste does.
func (b *browser) paste(id, text string) {
	b.t.Helper()
	b.until(`document.getElementById(%q)?.checkVisibility()`, id)
	b.script(`const field = document.getElementById(%q); field.focus(); field.select(); document.execCommand("insertText", false, %q)`, id, text)
}

func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	b.until(`![...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)
}

// confirm presses a form's main button once it can be pressed, and waits for the next page.
func (b *browser) confirm() {
	b.t.Helper()
	b.until(`document.querySelector("#confirm:enabled") && (window.confirming = true)`)
	b.click("#confirm")
	b.until("!window.confirming")
}

// act opens the confirmation of an operation, which must promise something, and confirms it.
func (b *browser) act(within string, operation wire.Operation, promise string) {
	b.t.Helper()
	b.ask(within, operation)
	b.sees("dialog #effect", promise)
	b.confirm()
}

func (b *browser) ask(within string, operation wire.Operation) {
	b.t.Helper()
	b.click(fmt.Sprintf(`%s [data-dialog][href*="/%s"]`, within, operation))
	b.sees("dialog h1", "")
}

// shownRun is the run whose page is open.
func (b *browser) shownRun() int64 {
	b.t.Helper()
	b.until(`document.querySelector("header[id^=run-]")`)
	return result(b, chromedp.Evaluate[int64](`+document.querySelector("header[id^=run-]").id.slice(4)`))
}

func (d desk) request(id int64) wire.Request {
	return nodetest.Read[wire.Request](d.admin.Call(fmt.Sprint("GET /v1/requests/", id), ""))
}

func (d desk) operateAt(run int64, path string, operation wire.Operation) {
	d.admin.Call(fmt.Sprintf("POST /v1/requests/%d/%s", run, operation), fmt.Sprintf(`{"path":%q}`, path)).Want(http.StatusOK)
}

// wantSteps holds the state of each step of a run, or "kept", against what a page has promised.
func (d desk) wantSteps(run int64, want map[string]spec.State) {
	d.t.Helper()
	got := map[string]spec.State{}
	for _, r := range nodetest.Read[wire.Page[wire.Request]](d.admin.Call(fmt.Sprint("GET /v1/requests?root_id=", run), "")).Items {
		if r.Reused && r.State != spec.Skipped {
			got[r.Path] = kept
		} else if r.Path != "" && !r.Superseded {
			got[r.Path] = r.State
		}
	}
	if !maps.Equal(got, want) {
		d.t.Errorf("run %d has %v, want %v", run, got, want)
	}
}

const kept spec.State = "kept"
