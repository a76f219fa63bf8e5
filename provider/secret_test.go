package provider_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestSecretsAreSentOnlyWhenNeededAndNeverKept(t *testing.T) {
	config := `
variable "secret" { ephemeral = true }
variable "round" { default = 1 }
variable "note" { default = null }
variable "set" { default = "first" }
` + block(spec.Credentials, "x", `
  description       = var.note
  set               = var.set
  values_wo         = { password = var.secret }
  values_wo_version = var.round`) + block(spec.Connections, "x", `
  description    = var.note
  driver         = "postgres"
  dsn_wo         = "postgres://batch:${var.secret}@db/ledger"
  dsn_wo_version = var.round`) + block(spec.Notifications, "x", `
  description = var.note
  webhook {
    url_wo    = "http://127.0.0.1:1/${var.secret}"
    secret_wo = var.secret
    version   = var.round
  }`)
	on(t, every, func(t *testing.T, s site) {
		w := s.workspace(config)
		var sent atomic.Int64
		s.intercept(w, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("s3cret")) {
				sent.Add(1)
			}
			server.ServeHTTP(w, r)
		})
		for _, round := range []struct {
			variable, outcome string
			sent              int64
		}{
			{"secret=s3cret-one", "3 added", 3},
			{"secret=s3cret-two", "No changes", 0},
			{"note=edited", "3 changed", 0},
			{"round=2", "3 changed", 3},
			{"set=second", "1 changed", 1}, // the server wants the secret again
		} {
			w.env = append(w.env, "TF_VAR_"+round.variable)
			planned := w.run("plan", "-out=plan")
			shown := w.run("show", "-json", "plan")
			output := planned + w.run("apply", "plan")
			says(t, output, round.outcome)
			if got := sent.Swap(0); got != round.sent {
				t.Errorf("%s: %d secrets were sent, want %d", round.variable, got, round.sent)
			}
			if kept := output + shown + w.read("terraform.tfstate"); strings.Contains(kept, "s3cret") {
				t.Fatalf("%s: a secret is in:\n%s", round.variable, kept)
			}
		}
	})
}

func TestABadDSNIsRefusedAtPlanIfItWouldBeSent(t *testing.T) {
	connection := func(driver, dsn, more string) string {
		return block(spec.Connections, "x", fmt.Sprintf("driver = %q\ndsn_wo = %q\n%s", driver, dsn, more))
	}
	on(t, usual, func(t *testing.T, s site) {
		w := s.workspace(connection("oracle", "oracle://batch:s3cret@db/ledger?wallet=/w", ""))
		says(t, w.fails("plan"), "dsn_wo: its option WALLET")

		w.write("main.tf", connection("postgres", "postgres://batch@db/ledger", "dsn_wo_version = 1"))
		w.apply()
		w.write("main.tf", connection("postgres", "stand-in", "dsn_wo_version = 1\ndescription = \"edited\""))
		says(t, w.apply(), "1 changed")
		w.write("main.tf", connection("postgres", "stand-in", "dsn_wo_version = 2"))
		says(t, w.fails("plan"), "dsn_wo: it neither starts with postgres://")
	})
}
