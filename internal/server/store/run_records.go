package store

import (
	"cmp"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store/record"
	"github.com/tejun-scheduler/tejun/server/reason"
)

// A recordColumn scans a column that holds a stored record. A null leaves its target as it is.
type recordColumn func(data []byte) error

// Scan implements sql.Scanner.
func (read recordColumn) Scan(column any) error {
	switch data := column.(type) {
	case string:
		return read([]byte(data))
	case []byte:
		return read(data)
	}
	return nil
}

// requestColumn scans requests.data.
func requestColumn(into *engine.Record) recordColumn {
	return func(data []byte) error { return record.ReadRequest(data, into) }
}

// headerColumn scans runs.header into a new header.
func headerColumn(into **engine.Header) recordColumn {
	return func(data []byte) error {
		*into = &engine.Header{}
		return record.ReadHeader(data, *into)
	}
}

// inputsColumn scans runs.inputs into a header that has been scanned.
func inputsColumn(into **engine.Header) recordColumn {
	return func(data []byte) error { return record.ReadInputs(data, &(*into).Inputs) }
}

// tolerant notes a failure to read the column, and lets the scan go on. One damaged row must not fail a page or a batch.
func (read recordColumn) tolerant(failure *error) recordColumn {
	return func(data []byte) error {
		*failure = cmp.Or(*failure, read(data))
		return nil
	}
}

// dataColumn scans requests.data after the other columns. If it cannot be read, the record says so as its reason.
func (n *RunRow) dataColumn() recordColumn {
	return func(data []byte) error {
		n.Unreadable = record.ReadRequest(data, n.Record)
		if n.Unreadable == nil {
			return nil
		}
		*n.Record = engine.Record{
			ID: n.ID, Parent: n.Parent, Path: n.Path, Seq: n.Seq, Attempt: n.Attempt, State: n.State,
			Queue: n.Queue, Process: n.Process, Label: &engine.Label{}, Reason: reason.Unreadable.With(),
		}
		if !n.State.Ended() {
			n.Phase = engine.PhaseNew
		}
		return nil
	}
}

const (
	headerColumns = `h.header, concat_ws(' ', h.definition, to_char(h.business_date, 'YYYY-MM-DD'), h.submitted_by)`
	setAsideCause = `coalesce((SELECT cause FROM runs_set_aside a WHERE a.id = h.id), '')`
)

// headerFields scan headerColumns. In place of a header that cannot be read, they make one that tells who may see the run.
func headerFields(into **engine.Header, failure *error) []any {
	return []any{headerColumn(into).tolerant(failure), recordColumn(func(columns []byte) error {
		if *failure == nil {
			return nil
		}
		words := strings.SplitN(string(columns), " ", 3)
		*into = &engine.Header{BusinessDate: words[1], User: words[2]}
		if name, isJob := strings.CutPrefix(words[0], "jobs/"); isJob {
			(*into).Runnable.Job = name
		} else {
			(*into).Runnable.JobSet = strings.TrimPrefix(name, "job-sets/")
		}
		return nil
	})}
}
