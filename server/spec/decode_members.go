package spec

import (
	"reflect"
	"slices"
	"strings"
)

// What an object said of one of its attributes.
type mention uint8

const (
	unmentioned mention = iota
	mentionedNull
	mentionedValue
)

func (d *decoder) object(into reflect.Value, at trail) {
	if !d.expect("{", "an object", at) {
		return
	}
	shape := shapeOf(into.Type())
	mentions := make([]mention, len(shape.attributes))
	for d.enter(); d.more(); {
		key := d.text()
		i, known := shape.index[key]
		switch {
		case !known:
			d.unknownKey(key, shape, at)
		case mentions[i] != unmentioned:
			d.failf(string(at.within(key)), "is given twice")
		case d.peek() == 'n':
			mentions[i] = mentionedNull
		default:
			mentions[i] = mentionedValue
			d.attribute(into, &shape.attributes[i], at.within(key))
			continue
		}
		d.take()
	}
	for i := range shape.attributes {
		if shape.attributes[i].required && mentions[i] != mentionedValue {
			d.failf(string(at.within(shape.names[i])), "is required")
		}
	}
}

func (d *decoder) attribute(object reflect.Value, a *attribute, at trail) {
	value, faults := object.FieldByIndex(a.Index), len(d.faults)
	d.value(value, a, at)
	if !a.required || len(d.faults) > faults {
		return
	}
	if kind := value.Kind(); (kind == reflect.String || kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0 {
		d.failf(string(at), "must not be empty")
	}
}

func (d *decoder) unknownKey(key string, shape *shape, at trail) {
	if !d.full() {
		d.failf(string(at.within(printableKey(key))), "is not a known attribute%s", didYouMean(key, slices.Values(shape.names)))
	}
}

// printableKey makes any key fit to be part of a location.
func printableKey(key string) string {
	key = strings.ToValidUTF8(key[:min(len(key), 2*maxNameLength)], "")
	return strings.ReplaceAll(key, "\x00", `\0`)
}

func (d *decoder) list(into reflect.Value, rules *attribute, at trail) {
	if !d.expect("[", "a list", at) {
		return
	}
	count, limit, ahead := 0, MaxListItems, d.scanner
	if rules.Name == "steps" {
		limit = MaxSteps
	}
	for ahead.enter(); ahead.more(); count++ {
		ahead.take()
	}
	if count > limit {
		d.failf(string(at), "%d items are over the limit of %d", count, limit)
		d.scanner = ahead
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), count, count))
	d.enter()
	for i := 0; d.more(); i++ {
		d.value(into.Index(i), rules, at.item(i))
	}
}

func (d *decoder) dictionary(into reflect.Value, rules *attribute, at trail) {
	if !d.expect("{", "an object", at) {
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	key, item := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	for d.enter(); d.more(); {
		name := d.text()
		key.SetString(name)
		switch {
		case strings.IndexByte(name, 0) >= 0:
			d.failf(string(at.within(printableKey(name))), "the key has a NUL character")
		case into.MapIndex(key).IsValid():
			d.failf(string(at.within(name)), "is given twice")
		case d.peek() != 'n' || d.unknown[string(at.within(name))]:
			item.SetZero()
			d.value(item, rules, at.within(name))
			into.SetMapIndex(key, item)
			continue
		}
		d.take()
	}
}
