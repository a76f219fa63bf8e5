package api_test

import "testing"

func TestAbsenceIsConfirmedOnlyToWhoCouldTell(t *testing.T) {
	s := startServer(t)
	writer, reader := s.User("writer", "write on category/finance"), s.User("reader", "read on category/finance")
	auditor, stranger := s.User("auditor", "read on calendars/*"), s.User("stranger")
	const call = "GET /v1/calendars/x/absence?category=finance"
	expect := func(ofWriter, ofReader, ofAuditor int) {
		t.Helper()
		writer.Call(call, "").Want(ofWriter)
		reader.Call(call, "").Want(ofReader)
		auditor.Call(call, "").Want(ofAuditor)
	}
	refusal := stranger.Call(call, "").Want(403).Body
	expect(204, 403, 204)

	s.Define("calendars/x", `"category":"finance"`)
	stranger.Call(call, "").Want(403, refusal)
	expect(409, 409, 409)

	s.Call("DELETE /v1/calendars/x", "").Want(204)
	stranger.Call(call, "").Want(403, refusal)
	expect(204, 204, 204)

	s.Define("calendars/x", `"category":"sales"`)
	expect(403, 403, 409)

	s.Call("DELETE /v1/calendars/x", "").Want(204)
	expect(204, 403, 204)
}
