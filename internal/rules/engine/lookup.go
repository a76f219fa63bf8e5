package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// sourceTargets are those that a source names, or else the job's own.
func (r *Run) sourceTargets(n *Node, templates []string) ([]string, error) {
	if len(templates) == 0 {
		return n.targets(), nil
	}
	return r.resolveTargets(n, templates)
}

// A targetItem gives the value of a key for the ith target.
type targetItem func(i int, key string) (text string, secret bool, err error)

// perTarget makes each parameter's value out of one item for each of count targets.
func (r *Run) perTarget(n *Node, keys map[string]string, count int, item targetItem) (Values, error) {
	values := Values{}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		items, anySecret := make([]string, count), false
		for i := range items {
			text, secret, err := item(i, keys[name])
			if err != nil {
				return nil, err
			}
			items[i], anySecret = text, anySecret || secret
		}
		value := Value{Value: spec.List(items)}
		if p := n.declared(name); p != nil && !p.IsList() {
			if count != 1 {
				return nil, reason.OneValueManyTargets.With(name, count)
			}
			value.Value = spec.Text(items[0])
		}
		if anySecret {
			value = r.sealed(value)
		}
		values[name] = value
	}
	return values, nil
}

func (r *Run) propertyValues(n *Node, source *spec.PropertiesSource) (Values, error) {
	targets, err := r.sourceTargets(n, source.Targets)
	if err != nil {
		return nil, err
	}
	return r.perTarget(n, source.Keys, len(targets), func(i int, key string) (string, bool, error) {
		text, found := r.target(targets[i]).Properties[key]
		if !found {
			return "", false, reason.NoProperty.With(targets[i], key)
		}
		return text, false, nil
	})
}

func (r *Run) credentialValues(n *Node, source *spec.CredentialSource) (Values, error) {
	found, err := r.findCredentials(n, source)
	if errors.Is(err, ErrUnknown) {
		return unknownValues(source.Keys), nil
	}
	if err != nil {
		return nil, err
	}
	return r.perTarget(n, source.Keys, len(found), func(i int, key string) (string, bool, error) {
		for _, credential := range found[i] {
			if credential.Vault != nil {
				return referenceTo(r.world, credential.Vault.Path, key), true, nil
			}
			if text, has := credential.ValuesWO[key]; has {
				return text, true, nil
			}
			if text, has := credential.Values[key]; has {
				return text, false, nil
			}
		}
		return "", false, reason.NoCredentialKey.With(found[i][0].Name, key)
	})
}

// namedCredential returns the credential that a definition names, for a user's work. A personal one serves only its owner's.
func namedCredential(world World, by spec.Ref, name, user string) (*spec.Credential, error) {
	credential, err := world.Credential(by, name)
	if err == nil && credential.User != "" && !access.SameUser(credential.User, user) {
		return nil, reason.PersonalCredential.With(name)
	}
	return credential, err
}

// findCredentials returns, for each target, the credentials to take keys from, in order.
func (r *Run) findCredentials(n *Node, source *spec.CredentialSource) ([][]*spec.Credential, error) {
	if source.Name != "" {
		credential, err := namedCredential(r.world, n.definition(), source.Name, r.Header.User)
		return [][]*spec.Credential{{credential}}, err
	}
	targets, err1 := r.sourceTargets(n, source.Targets)
	containers, err2 := r.expandPlainList(n, source.Containers)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		targets = []string{""}
	}
	if len(containers) > 1 && len(containers) != len(targets) {
		return nil, reason.ContainersForTargets.With(len(containers), len(targets))
	}
	found := make([][]*spec.Credential, len(targets))
	for i, target := range targets {
		wanted := spec.Credential{Set: source.Set, Target: target}
		if len(containers) > 0 {
			wanted.Container = containers[i%len(containers)]
		}
		if source.Scope == "user" {
			wanted.User = r.Header.User
		}
		var err error
		if found[i], err = r.lookUpCredential(n, wanted); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// lookUpCredential returns the container's credential, if there is one, and then the one with none.
func (r *Run) lookUpCredential(n *Node, wanted spec.Credential) (found []*spec.Credential, err error) {
	candidates, err := r.world.Credentials(n.definition(), wanted.Set, wanted.Target, wanted.User)
	if err != nil {
		return nil, err
	}
	what := reason.CredentialOfSet.With(wanted.Set)
	if wanted.Target != "" {
		what = reason.CredentialOfTarget.With(what, wanted.Target)
	}
	if wanted.Container != "" {
		what = reason.CredentialOfContainer.With(what, wanted.Container)
	}
	if wanted.User != "" {
		what = reason.CredentialOfUser.With(what, wanted.User)
	}
	for _, container := range slices.Compact([]string{wanted.Container, ""}) {
		matches := slices.DeleteFunc(slices.Clone(candidates), func(c *spec.Credential) bool { return c.Container != container })
		if len(matches) > 1 {
			return nil, reason.TwoCredentials.With(matches[0].Name, matches[1].Name, what)
		}
		found = append(found, matches...)
	}
	if len(found) == 0 {
		return nil, reason.NoCredential.With(what)
	}
	return found, nil
}
