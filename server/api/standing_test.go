package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

// Triggers and notifications act long after they were saved, so they are checked each time.

func TestTriggerHasOnlyWhatItsUserHasNow(t *testing.T) {
	s, _ := startBank(t)
	s.Define("jobs/clone", noop+`,"required_privileges":[{"privilege":"CLONE FROM"}]`)
	author := s.User("author", "write,execute on category/team", "execute on jobs/pay jobs/clone")
	author.Define("triggers/pay", inTeam+`"job":"pay","webhook":{},"overlap":"allow"`)
	author.Define("triggers/clone", inTeam+`"job":"clone","webhook":{}`)
	s.Call("POST /v1/triggers/pay/fire", "").Want(200)
	s.Call("POST /v1/triggers/clone/fire", "").Want(409, `author lacks the privilege "CLONE FROM"`)

	s.Define("users/author", `"disabled":true`)
	s.Call("POST /v1/triggers/pay/fire", "").Want(409, "disabled")
	s.Define("users/author", "")
	s.Call("DELETE /v1/grants/author-1", "").Want(204)
	s.Call("POST /v1/triggers/pay/fire", "").Want(409, "refused")
	if runs := s.Call("GET /v1/requests", "").Want(200, `"submitted_by":"author"`).Body; strings.Count(runs, `"root_id"`) != 1 {
		t.Errorf("more than the first firing ran: %s", runs)
	}
}

func TestANewTriggerDoesNotShowTheFiringsOfAHiddenNamesake(t *testing.T) {
	s, _ := startBank(t)
	s.Define("triggers/hook", `"job":"pay","webhook":{}`)
	s.Call("POST /v1/triggers/hook/fire", "").Want(200)
	s.Call("DELETE /v1/triggers/hook", "").Want(204)
	author := s.User("author", "write,execute on category/team")
	author.Define("triggers/hook", inTeam+`"job":"own","webhook":{}`)

	s.Call("GET /v1/triggers/hook/firings", "").Want(200, `"outcome"`)
	author.Call("GET /v1/triggers/hook/firings", "").Want(200, `"items":[]`)
	author.Call("GET /v1/trigger-statuses", "").Want(200, `"hook"`).Lacks(`"outcome"`)
	author.Call("POST /v1/triggers/hook/fire", "").Want(200)
	author.Call("GET /v1/triggers/hook/firings", "").Want(200, `"outcome"`)
}

func TestAfterTriggerDoesNotTellOfAHiddenRun(t *testing.T) {
	s, _ := startBank(t)
	author := s.User("author", "write,execute on category/team", "read on jobs/pay")
	author.Define("triggers/spy", inTeam+`"job":"own","after":{"job":"pay","states":["CANCELLED"]},"overlap":"allow"`)
	s.Define("triggers/witness", `"job_set":"pay","after":{"job":"pay","states":["CANCELLED"]}`)
	s.Call("DELETE /v1/grants/author-1", "").Want(204)

	for runs := 1; runs <= 2; runs++ {
		operate(s.Caller, submit(s.Caller, `{"job":"pay"}`), "cancel", "").Want(200)
		testbed.Until(t, "the end of the run is acted on", func() bool {
			return strings.Count(s.Call("GET /v1/requests?trigger=witness", "").Body, "root_id") == runs &&
				strings.Contains(s.Call("GET /v1/triggers/spy/firings", "").Body, `"refused"`)
		})
	}
	firings := author.Call("GET /v1/triggers/spy/firings", "").Want(200, `"read" on jobs/pay`).Lacks("ended", "CANCELLED")
	if strings.Count(firings.Body, `"outcome"`) != 1 {
		t.Errorf("each run leaves a mark: %s", firings.Body)
	}
	author.Call("GET /v1/requests", "").Want(200, `"items":[]`)
}

func TestNotificationTellsOnlyWhatItsAuthorMayRead(t *testing.T) {
	s, author := startBank(t)
	told := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer receiver.Close()
	const asks = inTeam + `"events":["cancelled"],"on":["*"],`
	author.Define("notifications/all", asks+fmt.Sprintf(`"webhook":{"url_wo":%q}`, receiver.URL))

	for _, job := range []string{"pay", "own"} {
		operate(s.Caller, submit(s.Caller, fmt.Sprintf(`{"job":%q}`, job)), "cancel", "").Want(200)
	}
	if first := <-told; !strings.Contains(first, "own") || strings.Contains(first, "pay") {
		t.Errorf("the author is told: %s", first)
	}
	if deliveries := s.Call("GET /v1/notifications/all/deliveries", "").Body; strings.Count(deliveries, `"event"`) != 1 {
		t.Errorf("there is more than one message: %s", deliveries)
	}

	s.Put("notifications/all", asks+`"description":"tidied","webhook":{}`).Want(422, `"location":"webhook.url_wo"`)
}

func TestTakingOverANotificationBringsOnlyWhatMayBeRead(t *testing.T) {
	s, author := startBank(t)
	told := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer receiver.Close()
	const sendsTo = inTeam + `"events":["cancelled"],"webhook":{"url_wo":%q}`
	deliveries := func(text string) int {
		return strings.Count(s.Call("GET /v1/notifications/all/deliveries", "").Body, text)
	}
	s.Define("notifications/all", fmt.Sprintf(sendsTo, receiver.URL+"/down"))
	for _, job := range []string{"pay", "own"} {
		operate(s.Caller, submit(s.Caller, fmt.Sprintf(`{"job":%q}`, job)), "cancel", "").Want(200)
	}
	testbed.Until(t, "both have failed", func() bool { return deliveries("502") == 2 })

	author.Define("notifications/all", fmt.Sprintf(sendsTo, receiver.URL))
	testbed.Until(t, "neither is pending", func() bool { return deliveries("pending") == 0 })
	if first := <-told; !strings.Contains(first, `"job":"own"`) || len(told) > 0 || deliveries("may not read") != 1 {
		t.Errorf("the new author is told %s, and %d more", first, len(told))
	}

	author.Call("GET /v1/notifications/all/deliveries", "").Want(200, "cancelled")
	s.Call("DELETE /v1/notifications/all", "").Want(204)
	author.Define("notifications/all", fmt.Sprintf(sendsTo, receiver.URL))
	author.Call("GET /v1/notifications/all/deliveries", "").Want(200).Lacks("cancelled") // those of a namesake
	s.Call("GET /v1/notifications/all/deliveries", "").Want(200, "cancelled")
}
