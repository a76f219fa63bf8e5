package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/server/notify"
	"github.com/tejun-scheduler/tejun/internal/server/sso"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const otherKey = "YW5vdGhlci1tYXN0ZXIta2V5LW9mLTMyLWJ5dGVzLiE="

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRefusalsToStartAreOneLine(t *testing.T) {
	running := nodetest.Start(t, node.Config{})
	newer := nodetest.Start(t, node.Config{})
	newer.Stop()
	db := testbed.Open(t, newer.Config.DatabaseURL)
	_, err := db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	check(t, err)

	for want, config := range map[string]node.Config{
		"cannot reach PostgreSQL at 127.0.0.1": {DatabaseURL: "postgres://u:hunter2@" + testbed.FreeAddress(t) + "/tejun"},
		"the database URL is not valid":        {DatabaseURL: "postgres://u:hunter2%zz@db/tejun"},
		"upgrade tejun":                        {DatabaseURL: newer.Config.DatabaseURL},
		"address already in use":               {Listen: strings.TrimPrefix(running.URL, "http://")},
		"TEJUN_MASTER_KEY must be 32 bytes":    {MasterKey: "hunter2"},
		"TEJUN_MASTER_KEY is not the key":      {MasterKey: otherKey},
		"32 characters or more":                {BootstrapToken: "hunter2"},
		"needs TEJUN_BOOTSTRAP_TOKEN":          {BootstrapToken: " ", DatabaseURL: testbed.Database(t)},
		"needed together":                      {TLSCert: "cert.pem"},
		"missing.pem":                          {TLSCert: "missing.pem", TLSKey: "missing.pem"},
		"--smtp-url is not valid":              {SMTP: notify.SMTPConfig{URL: "u:hunter2@mail"}},
		"--public-url":                         {PublicURL: "tejun.example.com"},
		"with no path":                         {PublicURL: "https://example.com/tejun"},
		"needs --oidc-audience":                {OIDC: sso.Config{Issuer: "https://id.example.com"}},
		"must be an https URL":                 {OIDC: sso.Config{Issuer: "http://id.example.com", Audience: "tejun"}},
	} {
		if config.DatabaseURL == "" {
			config.DatabaseURL = running.Config.DatabaseURL
		}
		_, err := nodetest.TryStart(t, config)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want one line with %q, got: %v", want, err)
		}
	}
}

func TestServersThatStartTogetherSetUpOnce(t *testing.T) {
	config := node.Config{DatabaseURL: testbed.Database(t)}
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() {
			if _, err := nodetest.TryStart(t, config); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	nodetest.Start(t, config).Call("GET /v1/audit", "").Want(200, `"id":4`).Lacks(`"id":5`)
}

func TestBootstrapTokenIsTheWayBackIn(t *testing.T) {
	first := nodetest.Start(t, node.Config{})
	first.Define("users/alice", "")
	first.Define("roles/bootstrap", `"users":["admin","alice"]`)
	first.Call("DELETE /v1/users/admin", "").Want(204)
	first.Stop()

	same := nodetest.Start(t, first.Config)
	same.Call("GET /v1/whoami", "").Want(401, "revoked")
	same.Stop()

	config := first.Config
	config.BootstrapToken = strings.Repeat("second", 6)
	second := nodetest.Start(t, config)
	second.Call("GET /v1/whoami", "").Want(200, `"user":"admin"`, `"admin":true`)
	second.Call("GET /v1/roles/bootstrap", "").Want(200, "alice")

	config.BootstrapToken = strings.Repeat("third", 7)
	nodetest.Start(t, config).As(second.Token).Call("GET /v1/whoami", "").Want(401, "revoked")
}

func TestMasterKeyIsRotatedUnderARunningServer(t *testing.T) {
	s := nodetest.Start(t, node.Config{})
	const secret = `"values_wo":{"password":"word"}`
	s.Define("credentials/before", secret)
	url := s.Config.DatabaseURL
	check(t, node.RotateKey(t.Context(), url, nodetest.MasterKey, otherKey))
	check(t, node.RotateKey(t.Context(), url, nodetest.MasterKey, otherKey))
	s.Define("credentials/after", secret)

	if _, err := nodetest.TryStart(t, s.Config); err == nil {
		t.Error("a server starts with the old key")
	}
	// The same secret again makes no version only if the stored one can be read.
	next := nodetest.Start(t, node.Config{DatabaseURL: url, MasterKey: otherKey})
	next.Put("credentials/before", secret).Want(200, `"version":1`)
	next.Put("credentials/after", secret).Want(200, `"version":1`)
	next.Call("GET /v1/audit?action=rotate", "").Want(200, "master-key")

	if err := node.RotateKey(t.Context(), url, nodetest.MasterKey, strings.Replace(otherKey, "Y", "Z", 1)); err == nil {
		t.Error("a key is rotated with a wrong one")
	}
}

func TestOutageIsA503AndPasses(t *testing.T) {
	database := testbed.Postgres(t)
	s := nodetest.Start(t, node.Config{DatabaseURL: database.URL("postgres")})
	alice := s.User("alice")
	database.Crash()
	s.Call("GET /healthz", "").Want(200)
	s.Call("GET /readyz", "").Want(503)
	s.Call("GET /v1/users/alice", "").Want(503, "database")
	s.Put("users/bob", "").Want(503)
	alice.Call("GET /v1/whoami", "").Want(503)
	testbed.Until(t, "a token that may have been revoked is not trusted", func() bool { return s.Call("GET /v1/whoami", "").Status == 503 })

	check(t, database.Recover(t.Context()))
	testbed.Until(t, "it is ready", func() bool { return s.Call("GET /readyz", "").Status == 200 })
	s.Define("users/bob", "")
	alice.Call("GET /v1/whoami", "").Want(200)
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	check(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	s := nodetest.Start(t, node.Config{TLSCert: file, TLSKey: file})
	defer donor.Client().CloseIdleConnections()
	reply, err := donor.Client().Get(s.URL + "/readyz")
	check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.TLS == nil || reply.TLS.Version < tls.VersionTLS12 {
		t.Errorf("%s answers %s", s.URL, reply.Status)
	}
}
