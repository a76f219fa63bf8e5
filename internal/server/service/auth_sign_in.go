package service

import (
	"context"
	"crypto/rand"
	"net/url"
	"regexp"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	signInLinkLifetime = 5 * time.Minute
	sessionLifetime    = "12h" // a night's shift
)

// A browser reads //host, /\host and either with a tab or a line break in it as another site.
var pagePattern = regexp.MustCompile(`^/([^/\\\x00-\x20][^\\\x00-\x20]*)?$`)

// IsPage reports whether a text is a path on this server, and so safe to send a browser to.
func IsPage(text string) bool { return len(text) <= 2000 && pagePattern.MatchString(text) }

// MakeSignInLink makes a link that starts one console session for the caller.
func (s *Auth) MakeSignInLink(ctx context.Context, caller access.Caller, request wire.SignInRequest) (wire.SignInLink, error) {
	code := rand.Text() + rand.Text()
	query := url.Values{"code": {code}}
	if request.Page != "" {
		if !IsPage(request.Page) {
			return wire.SignInLink{}, wire.Invalidf("page", "%.80q is not a page of the console, such as /runs/12", request.Page)
		}
		query.Set("next", request.Page)
	}
	link := wire.SignInLink{
		URL: s.publicURL + wire.SignInLinkPath + "?" + query.Encode(), ExpiresAt: s.store.Now().Add(signInLinkLifetime),
	}
	hash := hashToken(code)
	return link, s.store.AddSignInLink(ctx, hash[:], caller, link.ExpiresAt)
}

// SignInByLink uses up a link, and starts a session that ends no later than the token that made it.
func (s *Auth) SignInByLink(ctx context.Context, code, from string) (wire.Token, error) {
	hash := hashToken(code)
	maker, err := s.store.TakeSignInLink(ctx, hash[:])
	if err != nil {
		return wire.Token{}, err
	}
	if maker.User == "" || s.expired(maker) {
		return wire.Token{}, s.refuseSignIn(ctx, maker, from, unauthorized("the sign-in link has been used, or has expired"))
	}
	return s.startSession(ctx, maker, from)
}

// startSession makes a session, which is a token: every server knows it, and it is listed, audited
// and revoked as the others are.
func (s *Auth) startSession(ctx context.Context, caller access.Caller, from string) (wire.Token, error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return wire.Token{}, err
	}
	caller.User = view.Policy().Spelling(caller.User)
	if view.Policy().Disabled(caller.User) {
		return wire.Token{}, s.refuseSignIn(ctx, caller, from, unauthorized("the user %s is disabled", caller.User))
	}
	return s.IssueToken(ctx, caller, wire.TokenRequest{TTL: sessionLifetime, Description: store.SessionDescription + from})
}

func (s *Auth) refuseSignIn(ctx context.Context, caller access.Caller, from string, problem *wire.Problem) error {
	s.auditBadToken(ctx, caller, from, problem)
	return problem
}
