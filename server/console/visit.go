package console

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"path"
	"runtime/debug"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	pageTimeout = 30 * time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// A visit is one call from a browser. Templates take it for the viewer's language, zone and rights.
type visit struct {
	*gin.Context
	*Console
	ctx    context.Context
	caller access.Caller // zero on a page that needs no sign-in
	now    time.Time
	preferences
}

// open makes the handler of a page that needs no sign-in.
func (c *Console) open(page func(*visit) error) gin.HandlerFunc {
	return func(g *gin.Context) {
		g.Header("Content-Security-Policy", contentPolicy)
		g.Header("X-Content-Type-Options", "nosniff")
		g.Header("Referrer-Policy", "same-origin")
		g.Header("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(g.Request.Context(), pageTimeout)
		defer cancel()
		v := &visit{Context: g, Console: c, ctx: ctx, now: c.views.Now()}
		v.readPreferences()
		if err := v.serve(page); err != nil {
			v.fail(err)
		}
	}
}

// serve turns a panic into an error, so that the viewer gets a page and the log gets the cause.
func (v *visit) serve(page func(*visit) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := v.admit(); err != nil {
		return err
	}
	return page(v)
}

// private makes the handler of a page for those who are signed in.
func (c *Console) private(page func(*visit) error) gin.HandlerFunc {
	return c.open(func(v *visit) error {
		if err := v.authenticate(); err != nil {
			return err
		}
		leave, err := v.services.Site.Enter(v.caller, v.load())
		if err != nil {
			return err
		}
		defer leave()
		return page(v)
	})
}

// load is what a visit takes of its viewer's share of the server. Any page may hold as much as a log does.
func (v *visit) load() service.Load {
	if service.IsUrgent(path.Base(v.FullPath())) {
		return service.Load{Calls: 1, Urgent: true}
	}
	return service.Load{Calls: 1, Bytes: service.LogBuffer}
}

// admit refuses a post from another site, or one that cannot be read, and any text that cannot be stored.
func (v *visit) admit() error {
	if err := v.crossSite.Check(v.Request); err != nil {
		return wire.Problemf(http.StatusForbidden, "%s", v.T("The form was sent from another site, so nothing was done."))
	}
	v.Request.Body = http.MaxBytesReader(v.Writer, v.Request.Body, spec.MaxBodyBytes)
	if err := v.Request.ParseForm(); err != nil {
		return wire.Problemf(http.StatusBadRequest, "%s", v.T("The form is over 4 MiB, or cannot be read."))
	}
	for name, values := range v.Request.Form {
		if text := strings.Join(values, " "); strings.ContainsRune(text, 0) || strings.ToValidUTF8(text, "") != text {
			return wire.Invalidf(name, "has a NUL character, or bytes that are not UTF-8")
		}
	}
	return nil
}

func (v *visit) may(privilege string, ref spec.Ref) bool {
	return v.services.Definitions.May(v.caller, privilege, ref)
}

func (v *visit) show(page templ.Component) error { return v.showRefusal(nil, page) }

// showRefusal sends a page with the status of a problem, if there is one.
func (v *visit) showRefusal(problem *wire.Problem, page templ.Component) error {
	var html bytes.Buffer
	if err := page.Render(v.Request.Context(), &html); err != nil {
		return err
	}
	status := http.StatusOK
	if problem != nil {
		status = problem.Status
	}
	v.Data(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

func (v *visit) goTo(location string) error {
	v.Header("Location", location)
	v.AbortWithStatus(http.StatusSeeOther)
	return nil
}

// fail answers with an error. Only a refusal's own words reach the viewer.
func (v *visit) fail(err error) {
	problem := wire.Refusal(err)
	switch {
	case v.Writer.Written():
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	case problem != nil && problem.Status == http.StatusUnauthorized:
		v.askToSignIn()
		return
	case problem != nil:
	case service.Unavailable(err) || v.ctx.Err() != nil:
		problem = wire.Problemf(http.StatusServiceUnavailable, "%s", v.T("The database does not answer."))
	default:
		problem = wire.Problemf(http.StatusInternalServerError, "%s", v.T("The server failed. Its log has the cause."))
		v.log.Error("a page failed", "route", v.FullPath(), "caller", v.caller.String(), "error", err)
	}
	if err := v.showRefusal(problem, errorPage(v, problem)); err != nil {
		v.AbortWithStatus(problem.Status)
	}
}
