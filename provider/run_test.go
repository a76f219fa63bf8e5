package provider_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestActionRunsAndRequestReads(t *testing.T) {
	s := site{startServer(t), t, newest}
	s.Agent("local")
	w := s.workspace(`
variable "code" { default = 0 }
variable "hold" { default = false }
resource "tejun_job" "x" {
  name = "x"
  parameter { name = "code" }
  shell {
    script        = "echo output=done >> $TEJUN_OUTPUT; echo message=said $PARAM_CODE >> $TEJUN_OUTPUT; exit $PARAM_CODE"
    warning_codes = [4]
  }
}
action "tejun_run" "x" {
  config {
    job          = tejun_job.x.name
    values       = { code = var.code }
    hold         = var.hold
    wait_timeout = var.hold ? "200ms" : null
  }
}
resource "terraform_data" "deploy" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.tejun_run.x]
    }
  }
}`)
	says(t, w.apply(), "Submitted as run", "ended SUCCEEDED")

	s.program = oldest
	reader := s.workspace(`
data "tejun_request" "newest" { job = "x" }
data "tejun_request" "same" { id = data.tejun_request.newest.id }
output "result" { value = "${data.tejun_request.same.state} ${data.tejun_request.same.output_list[0]}" }`)
	says(t, reader.apply(), `"SUCCEEDED done"`)

	const invoke = "-invoke=action.tejun_run.x"
	says(t, w.apply(invoke, "-var=code=4"), "Warning", "ended WARNING")
	says(t, w.fails("apply", "-auto-approve", invoke, "-var=code=1"), "The run of jobs/x failed", "ended ERROR", "said 1")
	says(t, reader.apply(), `"ERROR done"`)
	says(t, w.fails("apply", "-auto-approve", invoke, "-var=hold=true"), "has not ended after 200ms")
}

func TestTokenServesAndIsRevokedUnlessKept(t *testing.T) {
	on(t, every, func(t *testing.T, s site) {
		s.Define(spec.Calendars, `{"name":"x"}`)
		w := s.workspace(`
variable "keep" { default = false }
provider "tejun" {}
ephemeral "tejun_token" "x" {
  ttl         = "1h"
  description = "from a test"
  keep        = var.keep
}
provider "tejun" {
  alias = "second"
  token = ephemeral.tejun_token.x.token
}
data "tejun_calendar" "x" {
  provider = tejun.second
  name     = "x"
}`)
		var mu sync.Mutex
		var used string
		s.intercept(w, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Path == "/v1/calendars/x" {
				mu.Lock()
				used = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
				mu.Unlock()
			}
			server.ServeHTTP(w, r)
		})
		for keep, want := range map[string]int{"false": http.StatusUnauthorized, "true": 0} {
			output := w.apply("-var=keep=" + keep)
			mu.Lock()
			holder, err := client.New(client.Config{URLs: []string{s.URL()}, Token: used})
			leaked := strings.Contains(output+w.read("terraform.tfstate"), used)
			mu.Unlock()
			if must(t, err); leaked {
				t.Error("the token is in the output or the state")
			}
			err = holder.Do(t.Context(), http.MethodGet, "/v1/calendars", nil, &wire.Page[any]{})
			if client.Status(err) != want {
				t.Errorf("keep = %s: afterwards the token gets %v, want status %d", keep, err, want)
			}
		}
	})
}
