package service

import (
	"cmp"
	"context"
	"maps"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Put creates, replaces or revives a definition. The same body again changes nothing.
func (s *Definitions) Put(
	ctx context.Context, caller access.Caller, ref spec.Ref, body []byte, condition Condition,
) (Stored, error) {
	definition, faults := spec.Parse(ref.Kind, body, nil)
	if len(faults) > 0 {
		return Stored{}, wire.Invalid(faults...)
	}
	meta := definition.Metadata()
	if meta.Name != ref.Name {
		return Stored{}, wire.Invalidf("name", "is %q, but the path says %.128q", meta.Name, ref.Name)
	}
	sent, err := takeApart(ref.Kind, body)
	if err != nil {
		return Stored{}, err
	}

	known, err := condition.known()
	if err != nil {
		return Stored{}, err
	}

	var result Stored
	err = s.edit(ctx, caller, func(e *edit) error {
		admit := func(d draft, previous *catalog.Entry) (err error) {
			if condition.Move && previous.Live() {
				condition, err = e.takeFromBundle(ctx, d, previous, condition)
				if err != nil {
					return err
				}
			}
			if err := condition.check(ref, previous); err != nil || known == nil {
				return err
			}
			return checkNothingErased(known, previous, definition)
		}
		changes, err := e.changesFor(ctx, []draft{{ref: ref, definition: definition, sent: sent}}, admit)
		if err != nil {
			return err
		}
		if url := sent.secrets["webhook.url_wo"]; url != "" && len(changes) > 0 {
			if err := s.webhookAddresses.CheckURL(url); err != nil {
				return wire.Invalidf("webhook.url_wo", "%v", err)
			}
		}
		if err := e.apply(ctx, changes, nil); err != nil {
			return err
		}
		result = storedOf(e.view.Entry(ref.Kind, ref.Name))
		return nil
	})
	return result, err
}

// A draft is a valid definition that a caller has sent.
type draft struct {
	ref        spec.Ref
	definition spec.Definition
	sent       *document
}

// changesFor proposes the changes that some drafts make. The caller must be allowed to write each, and
// then admit must accept it beside what is stored.
func (e *edit) changesFor(
	ctx context.Context, drafts []draft, admit func(d draft, previous *catalog.Entry) error,
) (changes []change, err error) {
	former, err := e.formerOf(ctx, drafts)
	if err != nil {
		return nil, err
	}
	for _, d := range drafts {
		previous := e.view.Entry(d.ref.Kind, d.ref.Name)
		if err := e.requireWrite(ctx, d, previous, former[d.ref]); err != nil {
			return nil, err
		}
		if err := admit(d, previous); err != nil {
			return nil, err
		}
		next := e.nextVersion(d.ref, d.definition.Metadata().Category, d.sent.public)
		next.Version = 1
		if last := cmp.Or(previous, former[d.ref].Entry); last != nil {
			next.Version = last.Version + 1
			if e.isMoving(d, last) {
				next.CreatedAt = last.CreatedAt
			}
		}

		action, storedSecrets := "create", map[string]string(nil)
		if previous != nil {
			action = "revive"
		}
		if previous.Live() {
			action, storedSecrets = "update", previous.Secrets
			next.Creator, next.CreatedAt = previous.Creator, previous.CreatedAt
			if foundAlike(previous.Definition(), d.definition) {
				next.Since = previous.Since
			}
		}
		next.Secrets = sealSecrets(e.keyring, d.sent, storedSecrets)
		if credential, is := d.definition.(*spec.Credential); is && credential.Vault != nil {
			clear(next.Secrets) // those of an earlier version, which would be kept since they were not sent
		}
		if previous.Live() && maps.Equal(next.Secrets, storedSecrets) && sameJSON(next.Raw, previous.Raw) {
			continue
		}
		proposed := e.propose(action, next)
		proposed.sent = d.sent
		changes = append(changes, proposed)
	}
	return changes, nil
}

func (e *edit) nextVersion(ref spec.Ref, category string, raw []byte) store.Definition {
	now := e.store.Now()
	return store.Definition{
		Kind: ref.Kind, Name: ref.Name, Category: category, Raw: raw,
		Author: e.caller.User, AuthorGroups: e.caller.Groups, SavedAt: now,
		Creator: e.caller.User, CreatedAt: now,
	}
}

// A former is the last state of a definition that is gone.
type former struct {
	*catalog.Entry
	needed bool // a deleted credential or connection is gone at once, but jobs may still name it
}

// formerOf finds the drafts whose names have been used before, and are not now.
func (e *edit) formerOf(ctx context.Context, drafts []draft) (map[spec.Ref]former, error) {
	var unused []spec.Ref
	for _, d := range drafts {
		if e.view.Entry(d.ref.Kind, d.ref.Name) == nil {
			unused = append(unused, d.ref)
		}
	}
	var gone []*catalog.Entry
	if err := e.store.EachLatest(ctx, unused, func(d store.Definition) { gone = append(gone, catalog.NewEntry(d)) }); err != nil {
		return nil, err
	}
	needed, err := e.needed(ctx, refsOf(gone))
	found := map[spec.Ref]former{}
	for _, entry := range gone {
		found[entry.Ref()] = former{Entry: entry, needed: needed[entry.Ref()]}
	}
	return found, err
}

// requireWrite checks that the caller may write a definition, both as it will be and as others know it now.
func (e *edit) requireWrite(ctx context.Context, d draft, previous *catalog.Entry, gone former) error {
	objects := []access.Object{{Kind: d.ref.Kind, Name: d.ref.Name, Category: d.definition.Metadata().Category}}
	if previous != nil {
		objects = append(objects, previous.Object())
	} else if d.ref == defaultApplication {
		// Jobs in every category run there without naming it, so no one category's writer may make it.
		objects = append(objects, access.Object{Kind: d.ref.Kind, Name: d.ref.Name})
	}
	if gone.needed {
		objects = append(objects, gone.Object())
	}
	for _, object := range objects {
		if err := e.requireOpenly(ctx, e.caller, access.Write, object); err != nil {
			return err
		}
	}
	return nil
}
