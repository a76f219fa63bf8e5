package api_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/tejun-scheduler/tejun/internal/node"
	"github.com/tejun-scheduler/tejun/internal/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/service"
)

type claims map[string]any

// An issuer is an OIDC provider on loopback.
type issuer struct {
	url  string
	key  *rsa.PrivateKey
	down atomic.Value // the end of the path that fails
}

func startIssuer(t *testing.T) *issuer {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	i := &issuer{key: key}
	i.down.Store("nothing")
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, i.down.Load().(string)) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	provider.SetIssuer(server.URL)
	i.url = server.URL
	return i
}

func (i *issuer) sign(changed claims) string {
	all := claims{"iss": i.url, "aud": "tejun", "sub": "repo:bank/batch:ref:refs/heads/main", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changed)
	text, _ := json.Marshal(all)
	return oidctest.SignIDToken(i.key, "k", oidc.RS256, string(text))
}

func TestPipelineNeedsNoStoredToken(t *testing.T) {
	provider := startIssuer(t)
	s := nodetest.Start(t, node.Config{OIDC: service.OIDCConfig{Issuer: provider.url, Audience: "tejun"}})
	s.Define("roles/ci", `"oidc_groups":["sub:repo:bank/batch:ref:refs/heads/main"]`)
	s.Define("grants/ci", `"role":"ci","privileges":["write","use"],"on":["*"]`)

	main := s.As(provider.sign(nil))
	for _, failing := range []string{"/openid-configuration", "/keys"} {
		provider.down.Store(failing)
		main.Call(whoami, "").Want(503, "OIDC issuer")
		s.Call(whoami, "").Want(200)
	}
	provider.down.Store("nothing")

	main.Define("jobs/a", noop)
	s.Call("GET /v1/jobs/a/versions", "").Want(200, `"author":"repo:bank/batch:ref:refs/heads/main"`)
	s.As(provider.sign(claims{"sub": "repo:bank/batch:pull_request"})).Put("jobs/b", noop).Want(403)
	s.As(provider.sign(claims{"sub": "x", "groups": []string{"sub:repo:bank/batch:ref:refs/heads/main"}})).Put("jobs/b", noop).Want(403)

	stored := main.Issue(`{"ttl":"90d"}`)
	stored.Define("jobs/b", noop)
	if got, limit := identity(stored).ExpiresAt, identity(main).ExpiresAt; !got.Equal(limit) {
		t.Errorf("the token expires at %v, the ID token that made it at %v", got, limit)
	}

	forger := startIssuer(t)
	payload := strings.Split(main.Token, ".")[1]
	for why, token := range map[string]string{
		"audience":  provider.sign(claims{"aud": "another"}),
		"expired":   provider.sign(claims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"different": provider.sign(claims{"iss": forger.url}),
		"signature": forger.sign(claims{"iss": provider.url}),
		"none":      base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + payload + ".",
		"admin":     provider.sign(claims{"sub": "admin"}),
	} {
		s.As(token).Call(whoami, "").Want(401, why).Lacks(token)
	}
}

func TestPeopleAreKnownByClaimAndGroup(t *testing.T) {
	provider := startIssuer(t)
	s := nodetest.Start(t, node.Config{OIDC: service.OIDCConfig{Issuer: provider.url, ClientID: "tejun", UserClaim: "email"}})
	s.Define("users/a@example.com", "")
	s.Define("roles/named", `"users":["a@example.com"]`)
	s.Define("roles/night", `"oidc_groups":["night-shift"]`)

	person := s.As(provider.sign(claims{"email": "a@example.com", "groups": []string{"staff", "night-shift"}}))
	person.Call(whoami, "").Want(200, `"user":"a@example.com"`, `"roles":["named","night"]`)
	s.As(provider.sign(claims{"email": "b@example.com", "groups": "night-shift"})).Call(whoami, "").Want(200, `"roles":["night"]`)
	s.As(provider.sign(claims{"email": "a@example.com", "email_verified": false})).Call(whoami, "").Want(401, "not verified")
	s.As(provider.sign(nil)).Call(whoami, "").Want(401, `claim "email"`)
	s.Define("users/a@example.com", `"disabled":true`)
	person.Call(whoami, "").Want(401, "disabled")
}
