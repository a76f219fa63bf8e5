package engine

import (
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// pageListBytes is the size of the longest list that a page shows, and of all the values of one of its requests.
const pageListBytes = 64 << 10

// Abridge leaves out of a record what is too long for a page, and what no page shows.
func (r *Record) Abridge() {
	r.Output = abridged(r.Output, pageListBytes)
	if r.Detail == nil {
		return
	}
	d := *r.Detail
	d.Items, d.Answers, d.Set, d.Subrequests, d.Unset = nil, nil, nil, nil, nil
	d.Input, d.Targets, d.Values = abridged(d.Input, pageListBytes), abridged(d.Targets, pageListBytes), maps.Clone(d.Values)
	room := pageListBytes
	for _, name := range slices.Sorted(maps.Keys(d.Values)) {
		value := d.Values[name]
		if size := len(value.Text) + fullSize(value.List); size <= room {
			room -= size
		} else if value.IsList {
			value.List = abridged(value.List, 0)
		} else {
			value.Text, value.List = "", Stub{Count: len(value.Text)}.List()
		}
		d.Values[name] = value
	}
	r.Detail = &d
}

// fullSize is the size of a list, or of the one that it is a stub of.
func fullSize(list []string) int {
	if stub, isStub := StubOf(list); isStub {
		return stub.Size
	}
	return sizeOf(list)
}

// abridged returns a list if it fits, or else a stub that leads nowhere.
func abridged(list []string, room int) []string {
	if fullSize(list) <= room {
		return list
	}
	if stub, isStub := StubOf(list); isStub {
		return Stub{Count: stub.Count}.List()
	}
	return Stub{Count: len(list)}.List()
}

// ShownSize is about how large a request with some input list is on a page.
func (r *Record) ShownSize(input []string) int {
	size := r.textSize() + sizeOf(input)
	r.eachList(func(list []string) { size += sizeOf(list) })
	return size
}

// omitStubs takes the stubs out of a request, and says in Omitted what they stood for.
func omitStubs(request *wire.Request, values Values) {
	omit := func(name string, list []string) bool {
		stub, isStub := StubOf(list)
		if isStub {
			if request.Omitted == nil {
				request.Omitted = map[string]int{}
			}
			request.Omitted[name] = stub.Count
		}
		return isStub
	}
	for _, field := range [...]struct {
		name string
		list *[]string
	}{{"input_list", &request.InputList}, {"output_list", &request.OutputList}, {"targets", &request.Targets}} {
		if omit(field.name, *field.list) {
			*field.list = nil
		}
	}
	for name, value := range values {
		if value.IsList && omit("list_values."+name, value.List) {
			delete(request.ListValues, name)
		} else if !value.IsList && !value.Secret && omit("values."+name, value.List) {
			delete(request.Values, name)
		}
	}
}
