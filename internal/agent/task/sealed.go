package task

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// sealSet moves out of set the parameters that are secret or are given a secret, and returns them
// encrypted: masking would destroy the value, and a result waits on disk. From here on, the value of
// a secret parameter is masked too.
func (t *run) sealSet(set map[string][]string) (sealed map[string][]string) {
	if len(set) == 0 || len(t.SealKey) == 0 {
		return nil
	}
	keyring, secrets := secret.KeyringOf(t.SealKey), slices.Clip(t.Secrets)
	for name, lines := range set {
		if slices.Contains(t.SecretNames, name) {
			secrets = append(secrets, lines...)
		}
	}
	t.mask = secret.NewMask(secrets)
	for name, lines := range set {
		if !slices.Contains(t.SecretNames, name) && !slices.ContainsFunc(lines, t.mask.Matches) {
			continue
		}
		if sealed == nil {
			sealed = map[string][]string{}
		}
		for i, line := range lines {
			lines[i] = keyring.Seal(wire.Storable(line))
		}
		sealed[name] = lines
		delete(set, name)
	}
	return sealed
}
