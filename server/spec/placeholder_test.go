package spec

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func scopeOf(values map[string]Value) Scope {
	return func(name string) (Value, bool) {
		value, found := values[name]
		return value, found
	}
}

var sampleScope = scopeOf(map[string]Value{
	"region": Text("east"), "n": Text("2"), "sly": Text("%region% & /?"), "empty": {}, "hosts": List([]string{"a", "b"}), "none": List(nil),
})

func TestExpand(t *testing.T) {
	for template, want := range map[string]string{
		"--region=%region%": "--region=east", "%region%%n%": "east2", "<%empty%>": "<>", "%sly%": "%region% & /?",
		"%%": "%", "%%region%%": "%region%", "%%%region%": "%east", "100%": "100%", "5% of 6%": "5% of 6%", "%region": "%region",
		"+%Y%m%d": "+%Y%m%d", "%Y%m%d_%region%": "%Y%m%d_east", "%E6%97%A5": "%E6%97%A5",
		"%hosts%": "a,b", "%hosts%[1]": "a", "%hosts%[%n%]x": "bx", "%hosts%[x]": "a,b[x]", "%hosts%[1": "a,b[1", "%hosts%[]": "a,b[]",
		"%region%[%n%]": "east[2]",
	} {
		if got, err := sampleScope.Expand(template); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", template, got, err, want)
		}
	}
	for template, want := range map[string]string{
		"%other%": "not a parameter", "%hosts%[%other%]": "not a parameter",
		"%hosts%[0]": "no such item", "%hosts%[3]": "has 2", "%hosts%[%region%]": "no such item", "%hosts%[99999999999999999999]": "no such item",
	} {
		if _, err := sampleScope.Expand(template); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", template, err, want)
		}
	}
}

func TestExpandList(t *testing.T) {
	got, err := sampleScope.ExpandList([]string{"%hosts%", "%none%", "%empty%", "-%hosts%", "%hosts%[2]"})
	if want := []string{"a", "b", "", "-a,b", "b"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestExpandedChangesOnlyTemplatesOfACopy(t *testing.T) {
	task := func(url, header, env string) Task {
		return Task{
			HTTP:  &HTTP{URL: url, Headers: map[string]string{"A": header}},
			Shell: &Shell{Script: "%region%", Process: Process{Env: map[string]string{"A": env}}},
		}
	}
	original := task("https://h/%sly%", "%sly%", "%n%")
	got, err := Expanded(original, sampleScope)
	if err != nil || !reflect.DeepEqual(got, task("https://h/%25region%25%20%26%20%2F%3F", "%region% & /?", "2")) {
		t.Errorf("got %+v %+v, %v", got.HTTP, got.Shell, err)
	}
	if !reflect.DeepEqual(original, task("https://h/%sly%", "%sly%", "%n%")) {
		t.Error("the original has changed")
	}
}

// FuzzPlaceholders holds that any text survives as a value or escaped, and that the check of a
// template agrees with its expansion.
func FuzzPlaceholders(f *testing.F) {
	for _, seed := range []string{"%region%", "%%%", "%Y%m%other%", "%hosts%[%n%]", "%region%[%x%abc%]", "%n%[%hosts%[%abc%]]", "%none%[1]"} {
		f.Add(seed)
	}
	declares := func(name string) bool {
		_, found := sampleScope(name)
		return found
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := sampleScope.Expand(strings.ReplaceAll(text, "%", "%%")); got != text || err != nil {
			t.Errorf("escaped, it gives %q, %v", got, err)
		}
		if got, err := scopeOf(map[string]Value{"v": Text(text)}).Expand("%v%"); got != text || err != nil {
			t.Errorf("as a value, it gives %q, %v", got, err)
		}
		refused := slices.ContainsFunc(usesIn(text, asText, sampleScope), func(u use) bool {
			return !declares(u.name) && len(u.name) >= shortestUnknownName
		})
		_, err := sampleScope.Expand(text)
		if _, unknown := errors.AsType[*UnknownNameError](err); (unknown && !refused) || (refused && err == nil) {
			t.Errorf("the check refuses it: %v; expanding it gives %v", refused, err)
		}
	})
}

func TestDuration(t *testing.T) {
	for text, want := range map[Duration]time.Duration{"": 0, "0": 0, "90s": 90 * time.Second, "2d": 48 * time.Hour, "1.5d": 36 * time.Hour, "1d30m": 1470 * time.Minute} {
		if got, err := text.Parse(); got != want || err != nil {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []Duration{"5", "d", "-1s", "-1d", "1d-1h", "1h1d", "1e3d", "1d1d", " 1s", "1 day", "200000d", "1w"} {
		if got, err := text.Parse(); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
	if Duration("").Or(time.Hour) != time.Hour || Duration("0s").Or(time.Hour) != 0 {
		t.Error("Or must stand in only for a duration that is not given")
	}
}

func TestParameterCheck(t *testing.T) {
	for _, c := range []struct {
		Parameter
		good, bad []string
	}{
		{Parameter{}, []string{"", "a\n'$(b)' 日本"}, []string{"a\x00"}},
		{Parameter{Type: "number"}, []string{"0", "-1.5", "1e3"}, []string{"", "NaN", "Inf", "0x10", "1_000", "1e999", " 1"}},
		{Parameter{Type: "bool"}, []string{"true", "false"}, []string{"True", "1"}},
		{Parameter{Type: "target"}, []string{"db1"}, []string{"a b"}},
		{Parameter{Allowed: []string{"a", ""}}, []string{"a", ""}, []string{"A"}},
		{Parameter{Pattern: `a|ab|c+?|\Qd.`}, []string{"a", "ab", "ccc", "d."}, []string{"abc", "xa", "a\n", ""}},
	} {
		if err := c.Checker()(c.good...); err != nil {
			t.Errorf("%+v: %v", c.Parameter, err)
		}
		for _, item := range c.bad {
			if c.Checker()(item) == nil {
				t.Errorf("%+v takes %q", c.Parameter, item)
			}
		}
	}
	secret := Parameter{Secret: true, Type: "number"}
	if err := secret.Checker()("hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	if new(Parameter).Checker()(make([]string, MaxListItems+1)...) == nil {
		t.Error("a list over the limit passes")
	}
}
