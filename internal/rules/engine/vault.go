package engine

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The engine does no I/O, and a value from Vault is never stored. So a parameter is given a reference in
// its place: a word that says where the value is. That is sealed, bound and passed on as any secret text
// is. It is replaced only in what leaves for an agent or a database, once the server has read the value.

// VaultSecrets are the values that have been read from Vault, by path and key.
type VaultSecrets map[string]map[string]string

// A vaultReference stands for the value of one key at one path.
type vaultReference struct{ word, path, key string }

const referencePrefix = "tejunvault"

var referenceWord = regexp.MustCompile(referencePrefix + `([0-9a-f]+)x[0-9a-f]{32}`)

// referenceTo signs the word. Otherwise whoever may give a parameter a value could have any path read.
func referenceTo(world World, path, key string) string {
	place := []byte(path + "\x00" + key)
	signature := hmac.New(sha256.New, world.AttemptKey(wire.AttemptID{})) // no attempt has this id, so no agent has this key
	signature.Write(place)
	return referencePrefix + hex.EncodeToString(place) + "x" + hex.EncodeToString(signature.Sum(nil)[:16])
}

// referencesIn finds those that the engine has made. A word that only looks like one is plain text.
func referencesIn(world World, texts ...string) (found []vaultReference) {
	for _, text := range texts {
		if !strings.Contains(text, referencePrefix) {
			continue
		}
		for _, match := range referenceWord.FindAllStringSubmatch(text, -1) {
			place, _ := hex.DecodeString(match[1])
			path, key, _ := strings.Cut(string(place), "\x00")
			if hmac.Equal([]byte(match[0]), []byte(referenceTo(world, path, key))) {
				found = append(found, vaultReference{word: match[0], path: path, key: key})
			}
		}
	}
	return found
}

// replace puts values in place of some references, and also returns those values. A value is not scanned again.
func (v VaultSecrets) replace(text string, references []vaultReference) (_ string, values []string, _ error) {
	var pairs []string
	for _, reference := range references {
		value, found := v[reference.path][reference.key]
		if !found {
			return "", nil, reason.NoVaultKey.With(reference.path, reference.key)
		}
		pairs, values = append(pairs, reference.word, value), append(values, value)
	}
	return strings.NewReplacer(pairs...).Replace(text), values, nil
}

// A vaultWorld is the world of a run while one assignment is made. Until the secrets have been read,
// it only notes which are needed.
type vaultWorld struct {
	World
	secrets VaultSecrets // nil until they have been read
	paths   []string
	values  []string // those that have been handed out
	err     error
}

func (w *vaultWorld) Open(sealed string) (string, error) {
	plain, err := w.World.Open(sealed)
	references := referencesIn(w.World, plain)
	if len(references) == 0 {
		return plain, err
	}
	if w.secrets == nil {
		w.paths = append(w.paths, pathsOf(references)...)
		return wire.Masked, nil
	}
	plain, values, err := w.secrets.replace(plain, references)
	w.values, w.err = append(w.values, values...), cmp.Or(w.err, err)
	return plain, err
}

func (w *vaultWorld) Credential(by spec.Ref, name string) (*spec.Credential, error) {
	credential, err := w.World.Credential(by, name)
	if err != nil || credential.Vault == nil {
		return credential, err
	}
	w.paths = append(w.paths, credential.Vault.Path)
	return &spec.Credential{Meta: credential.Meta, User: credential.User, ValuesWO: w.secrets[credential.Vault.Path]}, nil
}

func pathsOf(references []vaultReference) (paths []string) {
	for _, reference := range references {
		paths = append(paths, reference.path)
	}
	return distinct(paths)
}

// fillWithVault fills an assignment. If that needs secrets which have not been read, it is left deferred.
func (r *Run) fillWithVault(a *wire.Assignment, n *Node, agentRoot string, secrets VaultSecrets) error {
	world := &vaultWorld{World: r.world, secrets: secrets}
	r.world = world
	defer func() { r.world = world.World }()
	err := r.fillOnTarget(a, n, agentRoot)
	if secrets == nil && len(world.paths) > 0 {
		a.VaultPaths = distinct(world.paths)
		return nil
	}
	if err == nil && len(world.values) > 0 {
		a.Secrets = distinct(append(a.Secrets, world.values...))
	}
	return cmp.Or(world.err, err)
}

// holdsVaultValue reports whether any secret of a task's job is in Vault. To be masked, it must be read
// even if the task does not use it.
func (r *Run) holdsVaultValue(n *Node) bool {
	return n.unit.task.Noop == nil && len(referencesIn(r.world, r.scope(n).secrets(n.unit.task.JavaScript != nil)...)) > 0
}

// VaultPaths lists the secrets that must be read for the query's arguments.
func (a Ask) VaultPaths() []string { return pathsOf(a.references) }

// With returns the query with its arguments whole.
func (a Ask) With(secrets VaultSecrets) (Ask, error) {
	a.Args, a.Secrets = slices.Clone(a.Args), slices.Clip(a.Secrets)
	for i, arg := range a.Args {
		whole, values, err := secrets.replace(arg, a.references)
		if err != nil {
			return a, err
		}
		a.Args[i], a.Secrets = whole, append(a.Secrets, values...)
	}
	return a, nil
}
