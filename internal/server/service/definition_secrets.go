package service

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/internal/common/sqlrun"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// sealSecrets returns the secrets that a definition will have: those sent, and the stored ones of
// the attributes that were omitted. A secret that has not changed keeps its sealed text.
func sealSecrets(keyring *secret.Keyring, sent *document, stored map[string]string) map[string]string {
	sealed := map[string]string{}
	for location, text := range stored {
		covers := func(attribute string) bool {
			return location == attribute || strings.HasPrefix(location, attribute+".")
		}
		if slices.ContainsFunc(sent.omitted, covers) {
			sealed[location] = text
		}
	}
	for location, plain := range sent.secrets {
		if old, err := keyring.Open(stored[location]); err == nil && old == plain {
			sealed[location] = stored[location]
		} else {
			sealed[location] = keyring.Seal(plain)
		}
	}
	return sealed
}

// checkSecrets refuses a definition that lacks a secret that it needs, or that would send a stored
// one somewhere new: only one who knows a secret may do that.
func checkSecrets(previous, next *catalog.Entry, sent *document) error {
	switch sealed := next.Secrets; definition := next.Definition().(type) {
	case *spec.Credential:
		kept := len(sealed) > 0 && slices.Contains(sent.omitted, "values_wo")
		if kept && !foundAlike(previous.Definition(), definition) {
			return wire.Invalidf("values_wo", "must be sent again when set, target, user or container changes; "+
				"in Terraform, raise values_wo_version")
		}
		for key := range definition.Values {
			if sealed["values_wo."+key] != "" {
				return wire.Invalidf("values."+key, "is a key of the stored values_wo too; send values_wo again without it")
			}
		}
	case *spec.Connection:
		if sealed["dsn_wo"] == "" {
			return wire.Invalidf("dsn_wo", "is required, since none is stored")
		}
		if sent.secrets["dsn_wo"] == "" && previous.Definition().(*spec.Connection).Driver != definition.Driver {
			return wire.Invalidf("dsn_wo", "must be sent again when driver changes; in Terraform, raise dsn_wo_version")
		}
		if dsn := sent.secrets["dsn_wo"]; dsn != "" {
			if err := sqlrun.Check(wire.Database{Driver: definition.Driver, DSN: dsn}); err != nil {
				return wire.Invalidf("dsn_wo", "%v", err)
			}
		}
	case *spec.Notification:
		if definition.Webhook != nil && sealed["webhook.url_wo"] == "" {
			return wire.Invalidf("webhook.url_wo", "is required, since none is stored")
		}
		// It tells of all that its author may read, and a new author cannot see where it would send that.
		if definition.Webhook != nil && sent.secrets["webhook.url_wo"] == "" && previous.Author != next.Author {
			return wire.Invalidf("webhook.url_wo", "must be sent again, since %s saved the last version", previous.Author)
		}
	}
	return nil
}

// foundAlike reports whether two versions are of a credential or a connection, and the same jobs
// find both.
func foundAlike(before, after spec.Definition) bool {
	switch a := before.(type) {
	case *spec.Credential:
		b := after.(*spec.Credential)
		return a.Set == b.Set && a.Target == b.Target && a.User == b.User && a.Container == b.Container
	case *spec.Connection:
		return true
	}
	return false
}
