package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const whoami = "GET /v1/whoami"

func identity(caller nodetest.Caller) wire.Identity {
	caller.T.Helper()
	return nodetest.Read[wire.Identity](caller.Call(whoami, ""))
}

// askDatabase runs SQL behind the server's back, and returns the first column of its rows as text.
func askDatabase(t *testing.T, s *nodetest.Server, query string, args ...any) (text string) {
	t.Helper()
	db := testbed.Open(t, s.Config.DatabaseURL)
	defer db.Close()
	if err := db.QueryRow(`WITH q(x) AS (`+query+`) SELECT coalesce(string_agg(x::text, ' '), '') FROM q`, args...).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTokenRequests(t *testing.T) {
	s := startServer(t)
	alice := s.User("alice")
	s.Define("agents/db1", "")
	s.Define("users/left", `"disabled":true`)
	for body, want := range map[string]string{
		`{"user":"alice","agent":"db1"}`: "agent", `{"user":"nobody"}`: "user", `{"agent":"none"}`: "agent", `{"user":"left"}`: "user",
		`{"ttl":"soon"}`: "ttl", `{"ttl":"0s"}`: "ttl", `{"description":"` + strings.Repeat("x", 1001) + `"}`: "description",
	} {
		s.Call("POST /v1/tokens", body).Want(422, fmt.Sprintf(`"location":%q`, want))
	}
	alice.Call("POST /v1/tokens", `{"user":"admin"}`).Want(403, `"admin" on *`)
	alice.Call("POST /v1/tokens", `{"user":"nobody"}`).Want(403)
	alice.Call("POST /v1/tokens", `{"agent":"db1"}`).Want(403)

	alice.Call("GET /v1/tokens", "").Want(200, identity(alice).TokenID).Lacks(identity(s.Caller).TokenID, alice.Token)
	alice.Call("GET /v1/tokens?user=admin", "").Want(403)
	alice.Call("DELETE /v1/tokens/"+identity(s.Caller).TokenID, "").Want(404)
	s.Call("GET /v1/tokens?limit=1", "").Want(200, "next_cursor", identity(s.Caller).TokenID)
	if stored := askDatabase(t, s, `SELECT tokens::text FROM tokens UNION ALL SELECT audit::text FROM audit`); strings.Contains(stored, alice.Token) {
		t.Error("the database has a token's text")
	}
}

func TestTokenDoesNotOutliveItsMaker(t *testing.T) {
	s := startServer(t)
	s.Define("agents/db1", "")
	maker := s.Issue(`{"ttl":"1h"}`)
	child := maker.Issue(`{"ttl":"90d"}`)
	grandchild := child.Issue(``)
	agent := maker.Issue(`{"agent":"db1","ttl":"90d"}`)

	limit := identity(maker).ExpiresAt
	if got := identity(grandchild).ExpiresAt; !got.Equal(limit) {
		t.Errorf("the token expires at %v, its maker at %v", got, limit)
	}
	if got := identity(agent).ExpiresAt; got.Sub(limit) < 89*24*time.Hour {
		t.Errorf("the agent's token expires at %v", got)
	}
	s.Call("DELETE /v1/tokens/"+identity(maker).TokenID, "").Want(204)
	for _, ended := range []nodetest.Caller{maker, child, grandchild} {
		ended.Call(whoami, "").Want(401, "revoked")
	}
	agent.Call(whoami, "").Want(200, `"agent":"db1"`)
	s.Call(whoami, "").Want(200)
}

func TestExpiryAndRenewal(t *testing.T) {
	s := startServer(t)
	s.Define("agents/db1", "")
	issue := func() wire.Token {
		return nodetest.Read[wire.Token](s.Call("POST /v1/tokens", `{"agent":"db1","ttl":"1h"}`))
	}
	age := func(token wire.Token, by string) {
		askDatabase(t, s, `UPDATE tokens SET expires_at = expires_at - $2::interval WHERE id = $1 RETURNING id`, token.ID, by)
	}
	running, stopped := issue(), issue()
	age(running, "59 minutes")
	age(stopped, "61 minutes")

	renewed := nodetest.Read[wire.Token](s.As(running.Token).Call("POST /v1/agent/token", ""))
	if renewed.ID != running.ID || renewed.Token != "" || renewed.ExpiresAt.Before(running.ExpiresAt) {
		t.Errorf("renewing %+v gave %+v", running, renewed)
	}
	s.As(stopped.Token).Call("POST /v1/agent/token", "").Want(401, "expired")
	s.Call("GET /v1/tokens?agent=db1", "").Want(200, running.ID).Lacks(stopped.ID)

	brief := s.Issue(`{"ttl":"1s"}`)
	testbed.Until(t, "a token in use expires", func() bool { return brief.Call(whoami, "").Status == 401 })
}

func TestANewHolderOfANameGetsNoOldToken(t *testing.T) {
	s := startServer(t)
	for ref, caller := range map[string]nodetest.Caller{"users/alice": s.User("alice"), "agents/db1": s.Agent("db1")} {
		caller.Call(whoami, "").Want(200)
		s.Call("DELETE /v1/"+ref, "").Want(204)
		s.Define(ref, "")
		caller.Call(whoami, "").Want(401)
	}
}

func TestRevocationReachesASecondServer(t *testing.T) {
	first := startServer(t)
	second := nodetest.Start(t, first.Config)
	alice, bob := first.User("alice", "read on *"), first.User("bob", "read on *")
	aliceThere, bobThere := second.As(alice.Token), second.As(bob.Token)
	aliceThere.Call("GET /v1/users/bob", "").Want(200)
	bobThere.Call("GET /v1/users/bob", "").Want(200)

	first.Call("DELETE /v1/tokens/"+identity(alice).TokenID, "").Want(204)
	first.Define("users/bob", `"disabled":true`)
	testbed.Until(t, "both are refused", func() bool {
		return aliceThere.Call(whoami, "").Status == 401 && bobThere.Call(whoami, "").Status == 401
	})

	// With no notification at all, the promise of two seconds still holds: the wait is the promise.
	carol := second.As(first.User("carol").Token)
	id := identity(carol).TokenID
	askDatabase(t, first, `UPDATE tokens SET revoked = true WHERE id = $1 RETURNING id`, id)
	askDatabase(t, first, `UPDATE catalog SET revocations = revocations + 1 RETURNING revision`)
	<-time.After(2 * time.Second)
	carol.Call(whoami, "").Want(401, "revoked")
}

func TestLastAdminStays(t *testing.T) {
	s := startServer(t)
	const refusal = "would leave no admin"
	s.Define("roles/staff", `"oidc_groups":["staff"]`)
	s.Define("grants/staff", `"role":"staff","privileges":["admin"],"on":["*"]`)
	for _, ref := range []string{"users/admin", "roles/bootstrap", "grants/bootstrap"} {
		s.Call("DELETE /v1/"+ref, "").Want(409, refusal)
	}
	s.Put("users/admin", `"disabled":true`).Want(409, refusal)
	s.Put("roles/bootstrap", `"users":[]`).Want(409, refusal)
	s.Put("grants/bootstrap", `"role":"bootstrap","privileges":["write"],"on":["*"]`).Want(409, refusal)
	s.Call(whoami, "").Want(200, `"admin":true`)

	alice := s.User("alice", "admin on *")
	alice.Call("DELETE /v1/grants/bootstrap", "").Want(204)
	s.Call("GET /v1/audit", "").Want(403)
	alice.Call("DELETE /v1/users/alice", "").Want(409, refusal)
}

func TestAuditLog(t *testing.T) {
	s := startServer(t)
	alice := s.User("alice", "read on jobs/seen")
	s.Define("jobs/seen", noop)
	s.Define("jobs/hidden", noop)
	alice.Call("DELETE /v1/jobs/seen", "").Want(403, `alice lacks the privilege "write" on jobs/seen`)
	alice.Call("DELETE /v1/jobs/hidden", "").Want(404)
	s.As("tejun_wrong").Call(whoami, "").Want(401)

	want := func(query, want string) {
		t.Helper()
		var got []string
		for _, r := range nodetest.Read[wire.Page[wire.AuditRecord]](s.Call("GET /v1/audit?"+query, "").Lacks("tejun_wrong")).Items {
			got = append(got, fmt.Sprint(r.Actor, " ", r.Action, " ", r.Object, " ", r.Version))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
	want("denied=true", " authenticate * 0; alice write jobs/hidden 0; alice write jobs/seen 0")
	want("object=jobs/*&denied=false", "admin create jobs/hidden 1; admin create jobs/seen 1")
	want("actor=alice&action=write&limit=1", "alice write jobs/hidden 0")
	want("actor=alice&cursor="+nodetest.Read[wire.Page[none]](s.Call("GET /v1/audit?actor=alice&limit=1", "")).NextCursor, "alice write jobs/seen 0")
	want("until=2001-01-01T00:00:00Z", "")
	want("since=2999-01-01T00:00:00Z", "")

	for range 300 {
		s.As("").Call(whoami, "").Want(401)
	}
	flood := nodetest.Read[wire.Page[none]](s.Call("GET /v1/audit?action=authenticate&limit=1000", ""))
	if len(flood.Items) > 120 {
		t.Errorf("300 calls with no token made %d records", len(flood.Items))
	}
}

type none struct{}
