package spec

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// The limits of one bundle. Each definition in it is also held to MaxBodyBytes.
const (
	MaxBundleBytes       = 64 << 20
	MaxBundleDefinitions = 100_000
)

// BundleKinds lists the kinds that a bundle can hold. A connection is left out, since it is nothing without its secret.
var BundleKinds = slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool { return kind == Connections })

// Plural is the kind's name in a bundle: job_sets.
func (k Kind) Plural() string { return strings.ReplaceAll(string(k), "-", "_") }

// A Bundle is definitions that are saved together. In JSON it is a name and, under each kind's Plural,
// an object of definitions by name.
type Bundle struct {
	Name    string
	Members []Member
}

// A Member is one definition of a bundle.
type Member struct {
	Ref
	Raw        json.RawMessage // as it was written, with its name
	Definition Definition
}

// ParseBundle reads a bundle, checks each definition as Parse does, and then checks them against each other.
// What they name outside the bundle is taken on trust. See Fault.Place for the faults' locations.
//
// unknown has Parse's list for each definition, and the bundle's own under the zero Ref.
func ParseBundle(raw []byte, unknown map[Ref][]string) (*Bundle, []Fault) {
	p := &bundleParser{checker: checker{unknown: newUnknowns(unknown[Ref{}])}, unknownIn: unknown}
	p.parse(raw)
	if len(p.faults) == 0 {
		p.faults = checkTogether(p.bundle.Members)
	}
	return &p.bundle, p.faults[:min(len(p.faults), maxFaults)]
}

type bundleParser struct {
	checker
	unknownIn map[Ref][]string
	bundle    Bundle
}

const secretsStayOut = "a bundle holds no secret, so this %s needs a resource of its own"

func (p *bundleParser) parse(raw []byte) {
	if len(raw) > MaxBundleBytes {
		p.failf("", "the bundle is over the limit of %d MiB; split it in two", MaxBundleBytes>>20)
		return
	}
	if err := syntaxError(raw); err != nil {
		p.failf("", "%v", err)
		return
	}
	d := decoder{&p.checker}
	raw = bytes.TrimSpace(raw)
	if !d.expect(raw, "{", "an object", nil) {
		return
	}
	var plurals []string
	for _, kind := range BundleKinds {
		plurals = append(plurals, kind.Plural())
	}
	seen := map[string]bool{}
	for key, value := range members(raw) {
		switch i := slices.Index(plurals, key); {
		case seen[key]:
			p.failf(key, "is given twice")
		case isNull(value) || key == "etag": // a bundle that was read may be sent back
		case key == "name":
			d.value(value, reflect.ValueOf(&p.bundle.Name).Elem(), unconstrained, trail(key))
		case key == Connections.Plural():
			p.failf(key, secretsStayOut, Connections.Noun())
		case i < 0:
			p.failf(printableKey(key), "is not a kind of definition%s", didYouMean(key, slices.Values(plurals)))
		case d.expect(value, "{", "an object of definitions by name", trail(key)):
			p.parseKind(BundleKinds[i], value)
		}
		seen[key] = true
	}
	p.name("name", p.bundle.Name)
}

func (p *bundleParser) parseKind(kind Kind, definitions json.RawMessage) {
	seen := map[string]bool{}
	for name, raw := range members(definitions) {
		ref := Ref{kind, name}
		switch {
		case p.full():
			return
		case len(p.bundle.Members) == MaxBundleDefinitions:
			p.failf(kind.Plural(), "the bundle is over the limit of %d definitions; split it in two", MaxBundleDefinitions)
			return
		case !IsName(name):
			p.name(kind.Plural(), name)
		case seen[name]:
			p.faults = append(p.faults, place{in: ref}.faultf("is given twice"))
		case isNull(raw): // it is left out, or is not known yet
		default:
			member, faults := parseMember(ref, raw, p.unknownIn[ref])
			p.bundle.Members = append(p.bundle.Members, member)
			for _, fault := range faults {
				p.faults = append(p.faults, place{ref, fault.Location}.faultf("%s", fault.Message))
			}
		}
		seen[name] = true
	}
}

func parseMember(ref Ref, raw json.RawMessage, unknown []string) (Member, []Fault) {
	var c checker
	member := Member{Ref: ref, Raw: withName(raw, ref.Name), Definition: Opaque(ref)}
	if len(raw) > MaxBodyBytes {
		c.failf("", "is over the limit of %d MiB for one definition", MaxBodyBytes>>20)
		return member, c.faults
	}
	member.Definition, c.faults = Parse(ref.Kind, member.Raw, unknown)
	meta := member.Definition.Metadata()
	if meta.Name != "" && meta.Name != ref.Name {
		c.failf("name", "is %.128q, but its key is %q; leave it out", meta.Name, ref.Name)
	}
	meta.Name = ref.Name // in case it is not known yet
	if at := secretAttribute(member.Definition); at != "" {
		c.faults = nil // what else it lacks is beside the point
		c.failf(at, secretsStayOut, ref.Kind.Noun())
	}
	return member, c.faults
}

// withName gives an object a name, unless it has one.
func withName(raw json.RawMessage, name string) json.RawMessage {
	if raw[0] != '{' {
		return raw
	}
	separator := ""
	for key := range members(raw) {
		if key == "name" {
			return raw
		}
		separator = ","
	}
	return slices.Concat([]byte(`{"name":"`+name+`"`+separator), raw[1:])
}

// secretAttribute is the attribute by which a definition has a secret, or "".
func secretAttribute(def Definition) string {
	switch def := def.(type) {
	case *Credential:
		if len(def.ValuesWO) > 0 || def.unknown["values_wo"] {
			return "values_wo"
		}
	case *Notification:
		if def.Webhook != nil {
			return "webhook"
		}
	}
	return ""
}

// Canonical is a definition's JSON without its version, and without what says nothing, such as "" or [].
// It is the same for two definitions that differ only in how they were written.
func Canonical(def Definition) []byte {
	value := reflect.ValueOf(def).Elem()
	copied := reflect.New(value.Type())
	copied.Elem().Set(value)
	copied.Interface().(Definition).Metadata().Version = 0
	text, _ := json.Marshal(copied.Interface()) // it is plain data
	return text
}

// Alike reports whether two definitions of one kind say the same.
func Alike(a, b Definition) bool { return bytes.Equal(Canonical(a), Canonical(b)) }
