// Package jobtype converts Oracle Enterprise Manager's job types, each to a job and its stepsets.
package jobtype

import (
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Library is the job types of some files.
type Library struct {
	draft  *draft.Draft
	types  []*jobType
	byName map[string]*jobType
	// What is made from a secret must be one too.
	derived map[*spec.Parameter][]*spec.Parameter
}

// NewLibrary returns an empty library that converts into a draft.
func NewLibrary(d *draft.Draft) *Library {
	return &Library{draft: d, byName: map[string]*jobType{}, derived: map[*spec.Parameter][]*spec.Parameter{}}
}

// Read adds the job types of an XML file. A text that is decoded has been read by its byte order mark.
func (l *Library) Read(file, text string, decoded bool) error {
	document, err := parse(file, text, decoded)
	if err != nil {
		return err
	}
	if !l.collect(document) {
		return draft.Place{File: file, Line: 1}.Errorf("this XML is of no known format: it holds no <jobType>, and is no <DEFTABLE>")
	}
	return nil
}

// collect reports whether it has found anything at or below an element.
func (l *Library) collect(e *element) (found bool) {
	switch {
	case e.is("jobType"):
		t := &jobType{
			Library: l, root: e,
			parameters: map[string]*spec.Parameter{}, taken: draft.Names{}, setBy: map[*spec.Parameter]string{},
		}
		l.types = append(l.types, t)
		if name := e.get("name"); l.byName[name] == nil {
			l.byName[name] = t
		}
		return true
	case e.is("CredentialInfo"):
		l.noteCredentialSets(e)
		return true
	}
	var others []*element
	for _, child := range e.children {
		if l.collect(child) {
			found = true
		} else {
			others = append(others, child)
		}
	}
	for _, other := range others {
		if found {
			l.draft.Todo(other.at, "<%s> is left out: it is no job type", other.name)
		}
	}
	return found
}

// noteCredentialSets says what to make of a target type's credentials: they have a shape, but no values.
func (l *Library) noteCredentialSets(info *element) {
	sets := info.all("CredentialSet")
	if len(sets) == 0 {
		l.draft.Todo(info.at, "<%s> is left out: it declares no credential set", info.name)
	}
	for _, set := range sets {
		var keys []string
		for _, column := range set.all("CredentialSetColumn") {
			keys = append(keys, column.get("SET_COLUMN"))
		}
		l.draft.Todo(set.at, "a credential set holds no values: give each target a tejun_credential with set = %q and the keys %s",
			set.get("NAME"), strings.Join(keys, ", "))
	}
}

// Convert adds every job type that has been read to the draft.
func (l *Library) Convert() {
	for _, t := range l.types {
		t.convert()
	}
	for _, t := range l.types {
		for _, parameter := range t.declared {
			if parameter.Secret {
				l.spreadSecret(parameter)
			}
		}
	}
	for _, t := range l.types {
		t.finish()
	}
	for _, t := range l.types {
		t.checkTree()
	}
}

func (l *Library) spreadSecret(from *spec.Parameter) {
	for _, to := range l.derived[from] {
		if !to.Secret {
			to.Secret = true
			l.spreadSecret(to)
		}
	}
}
