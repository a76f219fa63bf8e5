package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Definition is one definition as it was from one revision on.
type Definition struct {
	Kind     spec.Kind
	Name     string
	Category string
	Revision int64 // its place among the changes to all definitions
	Version  int64 // its place among the versions of this name

	Retired    bool // deleted, but still referred to
	Gone       bool // deleted altogether
	LeftBundle bool // deleted or retired by a bundle

	Raw     json.RawMessage   // as it was sent, less the version and the write-only attributes
	Secrets map[string]string // sealed, by location: dsn_wo, values_wo.password, webhook.url_wo

	// Since is the revision at which this version was saved. For a credential or a connection, it is
	// that from which jobs have found it as they do now, by name and by look-up.
	Since int64

	Author       string   // who saved this version
	AuthorGroups []string // their OIDC groups at the time
	SavedAt      time.Time
	Creator      string
	CreatedAt    time.Time
}

// Ref names the definition.
func (d *Definition) Ref() spec.Ref { return spec.Ref{Kind: d.Kind, Name: d.Name} }

// A Mark says how far the definitions and the tokens have changed.
type Mark struct {
	Revision    int64 // the number of changes to definitions
	Revocations int64 // the number of times that tokens were revoked
}

// Mark reads the latest mark.
func (s *Store) Mark(ctx context.Context) (mark Mark, err error) {
	err = eachRow(ctx, s.lookups, `SELECT revision, revocations FROM catalog`, nil,
		func(rows *sql.Rows) error { return rows.Scan(&mark.Revision, &mark.Revocations) })
	return mark, err
}

// LockCatalog keeps all others from changing definitions or tokens until the transaction ends.
func (t *Tx) LockCatalog(ctx context.Context) (mark Mark, err error) {
	err = t.QueryRowContext(ctx, `SELECT revision, revocations FROM catalog FOR UPDATE`).Scan(&mark.Revision, &mark.Revocations)
	return mark, err
}

const selectDefinitions = `
	SELECT kind, name, category, revision, version, state = 'retired', state = 'gone', body, secrets,
		since, author, author_groups, saved_at, creator, created_at, left_bundle
	FROM definitions `

func (s *Store) eachDefinition(ctx context.Context, each func(Definition), where string, args ...any) error {
	return eachRow(ctx, s.db, selectDefinitions+where, args, func(rows *sql.Rows) error {
		var d Definition
		err := rows.Scan(&d.Kind, &d.Name, &d.Category, &d.Revision, &d.Version, &d.Retired, &d.Gone,
			(*[]byte)(&d.Raw), fromJSON{&d.Secrets}, &d.Since, &d.Author, (*pq.StringArray)(&d.AuthorGroups),
			utc{&d.SavedAt}, &d.Creator, utc{&d.CreatedAt}, &d.LeftBundle)
		if err == nil {
			each(d)
		}
		return err
	})
}

// ChangesAfter gives the latest state of each definition that has changed since a revision, all as
// of one moment. The highest revision among them is that moment's.
func (s *Store) ChangesAfter(ctx context.Context, revision int64, each func(Definition)) error {
	return s.eachDefinition(ctx, each, `WHERE revision > $1 AND replaced IS NULL`, revision)
}

// Rollback gives what turns the definitions of some kinds at one revision into those at an earlier
// one: each that changed in between as it was, or as gone if it had not been made yet.
func (s *Store) Rollback(ctx context.Context, kinds []spec.Kind, from, to int64, each func(Definition)) error {
	const firstRowOfEachChanged = `
		WHERE revision IN (
			SELECT coalesce(
				(SELECT max(revision) FROM definitions old WHERE (old.kind, old.name) = (new.kind, new.name) AND old.revision <= $2),
				min(revision))
			FROM definitions new
			WHERE revision > $2 AND revision <= $1 AND kind = ANY($3)
			GROUP BY kind, name)`
	return s.eachDefinition(ctx, func(d Definition) {
		d.Gone = d.Gone || d.Revision > to
		each(d)
	}, firstRowOfEachChanged, from, to, pq.Array(kinds))
}

// Latest returns the last state of a name, gone or not, and nil if it has never been used.
func (s *Store) Latest(ctx context.Context, ref spec.Ref) (latest *Definition, err error) {
	err = s.eachDefinition(ctx, func(d Definition) { latest = &d },
		`WHERE kind = $1 AND name = $2 AND replaced IS NULL`, ref.Kind, ref.Name)
	return latest, err
}

// EachLatest is Latest for many names.
func (s *Store) EachLatest(ctx context.Context, refs []spec.Ref, each func(Definition)) error {
	if len(refs) == 0 {
		return nil
	}
	return s.eachDefinition(ctx, each, `WHERE replaced IS NULL AND (kind, name) IN `+listedRefs, refArguments(refs)...)
}

// Versions lists the versions of a name that were saved before a revision, newest first, until
// their number or their size reaches a limit.
func (s *Store) Versions(
	ctx context.Context, ref spec.Ref, before int64, limit, maxBytes int,
) (versions []Definition, more bool, err error) {
	var size int
	err = s.eachDefinition(ctx, func(d Definition) {
		more = len(versions) == limit || size > maxBytes
		if !more {
			versions, size = append(versions, d), size+len(d.Raw)
		}
	}, `WHERE kind = $1 AND name = $2 AND revision < $3 AND state = 'live' ORDER BY revision DESC LIMIT $4`,
		ref.Kind, ref.Name, before, limit+1)
	return versions, more, err
}

// definitionRow is a row of the table definitions, for json_populate_recordset.
type definitionRow struct {
	Kind         spec.Kind         `json:"kind"`
	Name         string            `json:"name"`
	Revision     int64             `json:"revision"`
	Version      int64             `json:"version"`
	State        string            `json:"state"`
	Category     string            `json:"category"`
	Body         string            `json:"body"`
	Secrets      map[string]string `json:"secrets,omitempty"`
	Since        int64             `json:"since"`
	Author       string            `json:"author"`
	AuthorGroups []string          `json:"author_groups"`
	SavedAt      time.Time         `json:"saved_at"`
	Creator      string            `json:"creator"`
	CreatedAt    time.Time         `json:"created_at"`
	LeftBundle   bool              `json:"left_bundle"`
}

func (d *Definition) row() definitionRow {
	row := definitionRow{
		Kind: d.Kind, Name: d.Name, Revision: d.Revision, Version: d.Version, State: "live", Category: d.Category,
		Body: string(d.Raw), Secrets: d.Secrets, Since: d.Since, LeftBundle: d.LeftBundle,
		Author: d.Author, AuthorGroups: d.AuthorGroups, SavedAt: d.SavedAt, Creator: d.Creator, CreatedAt: d.CreatedAt,
	}
	if d.Gone {
		row.State, row.Secrets = "gone", nil
	} else if d.Retired {
		row.State = "retired"
	}
	return row
}

// SaveDefinitions records changes to different definitions, whose revisions must be the next ones, in order.
// The catalog must be locked.
func (t *Tx) SaveDefinitions(ctx context.Context, definitions ...Definition) error {
	var rows []definitionRow
	var refs []spec.Ref
	var revisions pq.Int64Array
	for _, d := range definitions {
		rows, refs, revisions = append(rows, d.row()), append(refs, d.Ref()), append(revisions, d.Revision)
	}
	// Reading from replaced makes that update come before the insert.
	_, err := t.ExecContext(ctx, `
		WITH marked AS (UPDATE catalog SET revision = $4),
		replaced AS (
			UPDATE definitions old SET replaced = new.revision, secrets = NULL
			FROM unnest($1::text[], $2::text[], $3::bigint[]) AS new (kind, name, revision)
			WHERE old.kind = new.kind AND old.name = new.name AND old.replaced IS NULL RETURNING 1)
		INSERT INTO definitions
		SELECT * FROM json_populate_recordset(NULL::definitions, $5) WHERE (SELECT count(*) FROM replaced) >= 0`,
		append(refArguments(refs), revisions, revisions[len(revisions)-1], asJSON(rows))...)
	return err
}
