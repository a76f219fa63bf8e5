package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// checkReach keeps an author from gaining a secret by way of a look-up, of Vault, or of a host of their own.
func (e *edit) checkReach(ctx context.Context, after catalog.View, previous, next *catalog.Entry) error {
	switch definition := next.Definition().(type) {
	case *spec.Job:
		return e.checkLookUps(ctx, after, definition)
	case *spec.Credential:
		if definition.Vault == nil {
			return nil
		}
		path := access.Object{Kind: spec.VaultPaths, Name: definition.Vault.Path}
		if !e.may(access.Use, path) {
			return e.refuseAt(ctx, "vault.path", access.Use, path, path.String())
		}
	case *spec.Target:
		if definition.IsRemote() && (previous == nil || !samePlace(previous.Definition(), definition)) {
			return e.checkCredentialsFor(ctx, after, definition)
		}
	}
	return nil
}

// samePlace ignores the credential, whose use is checked as that of any definition that is named.
func samePlace(before spec.Definition, after *spec.Target) bool {
	old, isTarget := before.(*spec.Target)
	if !isTarget || old.Place() != after.Place() {
		return false
	}
	if after.SSH == nil {
		return true
	}
	oldKeys, _ := old.SSH.HostKeys() // both have been checked
	newKeys, _ := after.SSH.HostKeys()
	return slices.Equal(oldKeys, newKeys)
}

// checkCredentialsFor asks for use on each credential that jobs look up for a target, and will now take to another place.
func (e *edit) checkCredentialsFor(ctx context.Context, after catalog.View, target *spec.Target) error {
	location := "ssh"
	if target.S3 != nil {
		location = "s3"
	}
	for entry := range after.All(spec.Credentials) {
		if entry.Definition().(*spec.Credential).Target == target.Name && !e.may(access.Use, entry.Object()) {
			return e.refuseCredential(ctx, location, entry, "a credential that is for this target")
		}
	}
	return nil
}

// checkLookUps asks for use on every credential that a job's sources could find by set.
func (e *edit) checkLookUps(ctx context.Context, after catalog.View, job *spec.Job) error {
	for i, source := range job.ParameterSources {
		if source.Credential == nil || source.Credential.Set == "" {
			continue
		}
		for _, credential := range after.CheckedAtSave(source.Credential, e.caller.User) {
			if !e.may(access.Use, credential.Object()) {
				location := fmt.Sprintf("parameter_sources[%d].credential.set", i)
				return e.refuseCredential(ctx, location, credential, "a credential of the set "+source.Credential.Set)
			}
		}
	}
	return nil
}

// refuseCredential describes a credential that the author may not use, and names it if they may read it.
func (e *edit) refuseCredential(ctx context.Context, location string, credential *catalog.Entry, description string) error {
	if e.may(access.Read, credential.Object()) {
		description = credential.Object().String() + ", " + description
	}
	return e.refuseAt(ctx, location, access.Use, credential.Object(), description)
}
