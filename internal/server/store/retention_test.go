package store

import (
	"errors"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

func TestARestartOfARunThatRetentionDeletesMeanwhileIsRefused(t *testing.T) {
	s, err := Open(t.Context(), testbed.Database(t))
	must(t, err)
	defer s.Close()

	const deleted = 7
	if err := s.ReadInputs(t.Context(), &StoredRequest{RunRow: RunRow{Run: deleted}, Header: &engine.Header{}}); !errors.Is(err, ErrRunDeleted) {
		t.Errorf("reading its inputs gives %v", err)
	}
	_, err = s.db.ExecContext(t.Context(), `
		INSERT INTO runs (id, restart_of, created_at, business_date, gated, state, definition, category, application, submitted_by,
			header, inputs)
		VALUES (8, $1, now(), now(), false, 'READY', 'jobs/a', '', 'default', 'admin', '{}', '{}')`, deleted)
	if !errors.Is(Clash(err), ErrRunDeleted) || RefusesData(err) {
		t.Errorf("storing its restart gives %v", err)
	}
}
