package console_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/tejun-scheduler/tejun/internal/node"
	"github.com/tejun-scheduler/tejun/internal/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/service"
	"github.com/tejun-scheduler/tejun/internal/testbed"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func revoke(admin, holder nodetest.Caller) {
	id := nodetest.Read[wire.Identity](holder.Call("GET /v1/whoami", "")).TokenID
	admin.Call("DELETE /v1/tokens/"+id, "").Want(http.StatusNoContent)
}

func TestSignInLink(t *testing.T) {
	s := nodetest.Start(t, node.Config{})
	other := nodetest.Start(t, s.Config)

	link := signInLink(s.Caller, "/locks")
	v := newVisitor(t, other.URL)
	v.get(strings.Replace(link, s.URL, other.URL, 1)).want(http.StatusOK).at("/locks")
	v.get(s.URL + "/runs").at("/runs")
	newVisitor(t, s.URL).get(link).want(http.StatusUnauthorized, "has been used")

	for _, elsewhere := range []string{"//127.0.0.1:1", `/\127.0.0.1:1`, "/\t/127.0.0.1:1", "http://127.0.0.1:1/"} {
		v.get("/sign-in?next=" + url.QueryEscape(elsewhere)).at("/")
	}
	s.Call("POST /v1/sign-in-links", `{"page":"runs"}`).Want(http.StatusUnprocessableEntity)

	copied := newVisitor(t, other.URL)
	address, _ := url.Parse(s.URL)
	copied.http.Jar.SetCookies(address, v.http.Jar.Cookies(address))
	copied.get("/runs").at("/runs")
	v.post("/sign-out", nil).at("/sign-in")
	copied.get("/runs").at("/sign-in?next=%2Fruns")

	for name, end := range map[string]func(nodetest.Caller){
		"revoked":  func(user nodetest.Caller) { revoke(s.Caller, user) },
		"disabled": func(nodetest.Caller) { s.Define("users/disabled", `"disabled":true`) },
		"deleted":  func(nodetest.Caller) { s.Call("DELETE /v1/users/deleted", "").Want(http.StatusNoContent) },
	} {
		user := s.User(name)
		v, unused := signedIn(user), signInLink(user, "")
		v.get(other.URL + "/runs").at("/runs")
		end(user)
		testbed.Until(t, "the session of a user who is "+name+" ends", func() bool { return strings.HasPrefix(v.get(other.URL+"/runs").path, "/sign-in") })
		v.get(unused).want(http.StatusUnauthorized)
	}

	brief := s.Issue(`{"ttl":"10m"}`)
	signedIn(brief)
	limit := nodetest.Read[wire.Identity](brief.Call("GET /v1/whoami", "")).ExpiresAt
	tokens := nodetest.Read[wire.Page[wire.Token]](s.Call("GET /v1/tokens", "")).Items
	if session := tokens[len(tokens)-1]; !strings.HasPrefix(session.Description, "console session") || session.ExpiresAt.After(limit) {
		t.Errorf("the session is %+v, and its token ends at %s", session, limit)
	}
}

// An issuer signs everyone in at once, and gives a token only for the right PKCE verifier and client secret.
type issuer struct {
	url     string
	mu      sync.Mutex
	asked   url.Values
	changed map[string]any // claims
}

func startIssuer(t *testing.T) *issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	i, mux := &issuer{}, http.NewServeMux()
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	mux.Handle("/", provider)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.asked = r.URL.Query()
		http.Redirect(w, r, i.asked.Get("redirect_uri")+"?code=good&state="+i.asked.Get("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		_, secret, _ := r.BasicAuth()
		if secret != "secret" || r.FormValue("code") != "good" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != i.asked.Get("code_challenge") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		claims := map[string]any{"iss": i.url, "aud": "console", "sub": "on-call", "groups": []string{"night"}, "nonce": i.asked.Get("nonce"), "exp": time.Now().Unix() + 300}
		maps.Copy(claims, i.changed)
		text, _ := json.Marshal(claims)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "x", "id_token": oidctest.SignIDToken(key, "k", oidc.RS256, string(text))})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	provider.SetIssuer(server.URL)
	i.url = server.URL
	return i
}

func TestOIDCSignIn(t *testing.T) {
	i := startIssuer(t)
	s := nodetest.Start(t, node.Config{OIDC: service.OIDCConfig{Issuer: i.url, ClientID: "console", ClientSecret: "secret", Audience: "api"}})
	s.Define("roles/night", `"oidc_groups":["night"]`)
	s.Define("grants/night", `"role":"night","privileges":["read"],"on":["*"]`)
	s.Define("users/gone", `"disabled":true`)
	s.Define("jobs/load", `"noop":{}`)

	b := startBrowser(t)
	b.open(s.URL + "/definitions/jobs/load")
	b.click("#sso")
	b.sees("h1", "load")
	b.sees(".menu", "on-call")

	newVisitor(t, s.URL).get("/sign-in/callback?code=good&state=").want(http.StatusUnauthorized, "another browser")
	for complaint, changed := range map[string]map[string]any{
		"another sign-in": {"nonce": "other"}, "audience": {"aud": "api"}, "expired": {"exp": 1}, "different provider": {"iss": "other"},
		"disabled": {"sub": "gone"}, "cannot stand for": {"sub": "admin"},
	} {
		i.mu.Lock()
		i.changed = changed
		i.mu.Unlock()
		v := newVisitor(t, s.URL)
		v.get("/sign-in/oidc").want(http.StatusUnauthorized, complaint)
		v.get("/runs").at("/sign-in?next=%2Fruns")
	}
}
