package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/internal/server/sso"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	sessionCookie   = "tejun_session"
	challengeCookie = "tejun_challenge"
	returnCookie    = "tejun_return" // the page that asked for a sign-in

	signInTimeLimit = 15 * time.Minute
)

// cookieName adds, under TLS, the prefix that keeps a neighbouring host from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.public.Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

// setCookie deletes the cookie if its lifetime is negative.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	v.SetSameSite(http.SameSiteLaxMode) // a link in an alert must arrive signed in
	v.SetCookie(v.cookieName(name), value, int(lifetime/time.Second), "/", "", v.public.Scheme == "https", true)
}

func (v *visit) cookie(name string) string {
	value, _ := v.Cookie(v.cookieName(name))
	return value
}

var errSignedOut = wire.Problemf(http.StatusUnauthorized, "not signed in")

func (v *visit) authenticate() error {
	token := v.cookie(sessionCookie)
	if token == "" {
		return errSignedOut
	}
	caller, err := v.services.Auth.Authenticate(v.ctx, token, v.RemoteIP())
	if wire.RefusalWith(err, http.StatusUnauthorized) != nil || caller.Agent != "" {
		v.setCookie(sessionCookie, "", -time.Second)
		return errSignedOut
	}
	v.caller = caller
	v.readPreferences() // the user may have a locale
	return err
}

// firstPage returns the first text that is a page of the console, or else the overview.
func firstPage(candidates ...string) string {
	for _, page := range candidates {
		if service.IsPage(page) {
			return page
		}
	}
	return "/"
}

// here is the page that the viewer sees: for a post, the one that it came from.
func (v *visit) here() string {
	if v.Request.Method == http.MethodGet {
		return firstPage(v.Request.URL.RequestURI())
	}
	from, err := url.Parse(v.Request.Referer())
	if err != nil {
		return "/"
	}
	return firstPage(from.RequestURI())
}

// askToSignIn has the sign-in page say so if a form has come to nothing.
func (v *visit) askToSignIn() {
	unsent := ""
	if v.Request.Method == http.MethodPost && v.FullPath() != "/sign-out" {
		unsent = "true"
	}
	_ = v.goTo(link("/sign-in", "next", v.here(), "unsent", unsent))
}

func showSignIn(v *visit) error {
	next := firstPage(v.field("next"))
	if v.authenticate() == nil { // perhaps in another tab
		return v.goTo(next)
	}
	v.setCookie(returnCookie, next, signInTimeLimit)
	return v.show(signInPage(v, next, nil))
}

// goToIssuer answers a failure with the sign-in page. The error page would poll this address,
// and a script cannot follow its redirect to another site.
func goToIssuer(v *visit) error {
	challenge, next := sso.NewChallenge(v.field("issuer")), v.field("next")
	issuer, err := v.services.Auth.IssuerURL(v.ctx, challenge)
	if err != nil {
		return v.finishSignIn(next, wire.Token{}, err)
	}
	parts := []string{challenge.Issuer, challenge.State, challenge.Nonce, challenge.Verifier, next}
	v.setCookie(challengeCookie, strings.Join(parts, " "), signInTimeLimit)
	return v.goTo(issuer)
}

func returnFromIssuer(v *visit) error {
	parts := strings.SplitN(v.cookie(challengeCookie), " ", 5)
	if len(parts) != 5 || parts[0] != v.Param("issuer") || parts[1] != v.field("state") {
		problem := wire.Problemf(http.StatusUnauthorized, "%s", v.T("The sign-in took too long, or began in another browser."))
		return v.finishSignIn("", wire.Token{}, problem)
	}
	challenge, next := sso.Challenge{Issuer: parts[0], State: parts[1], Nonce: parts[2], Verifier: parts[3]}, parts[4]
	v.setCookie(challengeCookie, "", -time.Second)
	if refused := v.field("error"); refused != "" {
		problem := wire.Problemf(http.StatusUnauthorized,
			"the OIDC issuer refused the sign-in: %.300s", cmp.Or(v.field("error_description"), refused))
		return v.finishSignIn(next, wire.Token{}, problem)
	}
	session, err := v.services.Auth.SignInByOIDC(v.ctx, challenge, v.field("code"), v.RemoteIP())
	return v.finishSignIn(next, session, err)
}

func followSignInLink(v *visit) error {
	session, err := v.services.Auth.SignInByLink(v.ctx, v.field("code"), v.RemoteIP())
	return v.finishSignIn(v.field("next"), session, err)
}

func (v *visit) finishSignIn(next string, session wire.Token, err error) error {
	next = firstPage(next, v.cookie(returnCookie))
	if problem := wire.Refusal(err); problem != nil {
		return v.showRefusal(problem, signInPage(v, next, problem))
	} else if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session.Token, session.ExpiresAt.Sub(v.now))
	v.setCookie(returnCookie, "", -time.Second)
	return v.goTo(next)
}

func showWhoAmI(v *visit) error { return v.show(whoAmIPage(v, v.services.Auth.Identity(v.caller))) }

func signOut(v *visit) error {
	if err := v.services.Auth.RevokeToken(v.ctx, v.caller, v.caller.TokenID); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.goTo("/sign-in")
}
