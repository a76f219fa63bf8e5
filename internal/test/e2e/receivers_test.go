package e2e

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// deliveryWhere waits until a notification's oldest delivery passes a test.
func (s *triggerSite) deliveryWhere(notification string, passes func(wire.Delivery) bool) (oldest wire.Delivery) {
	s.t.Helper()
	testbed.Until(s.t, "the delivery of "+notification+" is as wanted", func() bool {
		all, err := client.Collect(s.Deliveries(s.t.Context(), notification))
		s.must(err)
		if len(all) > 0 {
			oldest = all[len(all)-1]
		}
		return len(all) > 0 && passes(oldest)
	})
	return oldest
}

func hasFailed(d wire.Delivery) bool { return d.Error != "" }

func TestSlackIsLeftAloneWhenItAsksAndARefusalIsFinal(t *testing.T) {
	t.Parallel()
	var busyCalls atomic.Int64
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy" {
			busyCalls.Add(1)
			w.Header().Set("Retry-After", "600")
			http.Error(w, "rate_limited", http.StatusTooManyRequests)
		} else {
			http.Error(w, "channel_is_archived", http.StatusGone)
		}
	}))
	t.Cleanup(slack.Close)
	s := newTriggerSite(t, testbed.Layout{})
	for _, name := range []string{"busy", "gone"} {
		s.put("notifications/"+name, `"webhook": {"format": "slack", "url_wo": "%s/%s"}`, slack.URL, name)
	}
	s.Start(`{"job": "bad"}`)
	if d := s.deliveryWhere("busy", hasFailed); d.State != "pending" || d.NextAttempt.Sub(d.CreatedAt) < 600*time.Second {
		t.Errorf("after a 429: %+v", d)
	}
	s.Start(`{"job": "bad"}`)
	for _, d := range s.delivered("gone", 2) {
		if d.State != "abandoned" || d.Attempts != 1 || !strings.HasSuffix(d.Error, "410 Gone: channel_is_archived") {
			t.Errorf("after a 410: %+v", d)
		}
	}
	if busyCalls.Load() != 1 {
		t.Errorf("the busy receiver was called %d times", busyCalls.Load())
	}
}

func TestAWebhookToLoopbackNeedsTheSitesFlag(t *testing.T) {
	t.Parallel()
	allowing := newTriggerSite(t, testbed.Layout{})
	hook := allowing.receive(allowing.Site, "local", "", "", nil)
	allowing.agent.Kill()
	allowing.Servers[0].Kill()

	s := newTriggerSite(t, testbed.Layout{
		DatabaseURL: allowing.DatabaseURL, MasterKey: allowing.MasterKey, ServerEnv: []string{"TEJUN_ALLOW_WEBHOOK_TO="},
	})
	s.Start(`{"job": "bad"}`)
	if d := s.deliveryWhere("local", hasFailed); d.State != "pending" || !strings.Contains(d.Error, "--allow-webhook-to loopback") {
		t.Errorf("one saved earlier: %+v", d)
	}
	body := map[string]any{"name": "new", "webhook": map[string]string{"url_wo": hook.URL}}
	err := s.Do(t.Context(), http.MethodPut, "/v1/notifications/new", body, nil)
	if client.Status(err) != http.StatusUnprocessableEntity || !strings.Contains(err.Error(), "--allow-webhook-to loopback") {
		t.Errorf("saving a new one: %v", err)
	}
	if posts := hook.await(0); len(posts) != 0 {
		t.Errorf("the receiver got %+v", posts)
	}

	s.agent.Kill()
	s.Servers[0].Kill()
	allowing.Servers[0].Start()
	hook.await(1) // what waited for the flag is not lost
}

func TestASlowMailServerGetsOneCopy(t *testing.T) {
	t.Parallel()
	var copies atomic.Int64
	answer, listener := make(chan struct{}), testbed.Listen(t)
	testbed.SMTPServer{Reply: func(command string) string {
		if strings.HasPrefix(command, "RCPT TO:<gone@") {
			return "550 5.1.1 no such mailbox"
		}
		if command == "." {
			copies.Add(1)
			<-answer
		}
		return ""
	}}.Serve(listener)
	s := newTriggerSite(t, testbed.Layout{Servers: 2, ServerFlags: []string{"--smtp-url", "smtp://" + listener.Addr().String()}})
	s.put("notifications/slow", `"email": {"to": ["ops@example.com"]}`)
	s.put("notifications/gone", `"email": {"to": ["gone@example.com"]}`)
	s.Start(`{"job": "bad"}`)
	if d := s.delivered("gone", 1)[0]; d.State != "abandoned" || d.Attempts != 1 || !strings.Contains(d.Error, "no such mailbox") {
		t.Errorf("after a 550: %+v", d)
	}

	// The dot is answered once the claim has been renewed twice, which is after 20 seconds.
	claim := s.deliveryWhere("slow", func(d wire.Delivery) bool { return d.Attempts > 0 })
	for range 2 {
		claim = s.deliveryWhere("slow", func(d wire.Delivery) bool { return d.NextAttempt.After(claim.NextAttempt) })
	}
	close(answer)
	if d := s.delivered("slow", 1)[0]; d.State != "delivered" || d.Attempts != 1 || copies.Load() != 1 {
		t.Errorf("%d copies: %+v", copies.Load(), d)
	}
}

func TestMailSignsInByXOAUTH2OrByPassword(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_secret") != "s3cr3t" ||
			r.FormValue("scope") != "https://outlook.office365.com/.default" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, `{"access_token": "t0ken", "token_type": "Bearer", "expires_in": 3599}`)
	}))
	t.Cleanup(issuer.Close)
	certificate, key := testbed.Certificate(t, "mail")
	pair, err := tls.X509KeyPair(certificate, key)
	roots := t.TempDir() + "/roots.pem"
	if err != nil || os.WriteFile(roots, certificate, 0o600) != nil {
		t.Fatal("cannot make a certificate", err)
	}
	secure := &tls.Config{Certificates: []tls.Certificate{pair}}

	for _, c := range []struct {
		url, mechanism, proof string
		listener              net.Listener
		flags                 []string
	}{
		{"smtp://tejun%%40example.com@%s", "XOAUTH2", "user=tejun@example.com\x01auth=Bearer t0ken\x01\x01", testbed.Listen(t),
			[]string{"--smtp-oauth-token-url", issuer.URL, "--smtp-oauth-client-id", "app", "--smtp-oauth-client-secret", "s3cr3t"}},
		{"smtps://tejun:word@%s", "PLAIN", "\x00tejun\x00word", tls.NewListener(testbed.Listen(t), secure), nil},
	} {
		var signIns atomic.Int64
		testbed.SMTPServer{TLS: secure, Reply: func(command string) string {
			right := "AUTH " + c.mechanism + " " + base64.StdEncoding.EncodeToString([]byte(c.proof))
			if strings.HasPrefix(command, "AUTH") && (signIns.Add(1) == 1 || command != right) {
				return "535 5.7.3 not signed in"
			}
			return ""
		}}.Serve(c.listener)
		s := newTriggerSite(t, testbed.Layout{
			ServerFlags: append(c.flags, "--smtp-url", fmt.Sprintf(c.url, c.listener.Addr())), ServerEnv: []string{"SSL_CERT_FILE=" + roots},
		})
		s.put("notifications/mail", `"email": {"to": ["ops@example.com"]}`)
		s.Start(`{"job": "bad"}`)
		if d := s.delivered("mail", 1)[0]; d.State != "delivered" || d.Attempts != 2 {
			t.Errorf("%s: %+v", c.mechanism, d)
		}
	}
}
