package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"strings"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// findFlow finds the job or job set that a person means by NAME, jobs/NAME or job-sets/NAME.
func findFlow(ctx context.Context, c *client.Client, text string) (chosen spec.Runnable, flow spec.Flow, err error) {
	prefix, name, qualified := strings.Cut(text, "/")
	if !qualified {
		name = text
	}
	for _, candidate := range []spec.Runnable{{JobSet: name}, {Job: name}} {
		if !spec.IsName(name) || qualified && prefix != string(candidate.Ref().Kind) {
			continue
		}
		found, err := getFlow(ctx, c, candidate.Ref())
		switch {
		case client.Status(err) == http.StatusNotFound:
			continue
		case err != nil:
			return chosen, nil, err
		case flow != nil:
			return chosen, nil, fmt.Errorf("%s is both a job and a job set: write jobs/%[1]s or job-sets/%[1]s", name)
		}
		chosen, flow = candidate, found
	}
	if flow == nil {
		return chosen, nil, wire.NotFound("job or job set", text)
	}
	return chosen, flow, nil
}

func getFlow(ctx context.Context, c *client.Client, ref spec.Ref) (spec.Flow, error) {
	stored, err := c.Get(ctx, ref.Kind, ref.Name)
	if err != nil {
		return nil, err
	}
	flow := ref.Kind.New().(spec.Flow)
	return flow, json.Unmarshal(stored, flow)
}

// parametersBelow yields the first declaration of each name that a submission can set, fetching
// definitions only as they are needed. One that cannot be read is passed over: the server has the last word.
func parametersBelow(ctx context.Context, c *client.Client, top spec.Flow) iter.Seq[spec.Parameter] {
	return func(yield func(spec.Parameter) bool) {
		var waiting []spec.Ref
		queued, named := map[spec.Ref]bool{}, map[string]bool{}
		for flow := top; flow != nil; {
			for _, parameter := range flow.Options().Parameters {
				if !named[parameter.Name] && !yield(parameter) {
					return
				}
				named[parameter.Name] = true
			}
			if set, ok := flow.(*spec.JobSet); ok {
				for _, step := range set.Steps {
					if ref := step.Ref(); !queued[ref] {
						queued[ref] = true
						waiting = append(waiting, ref)
					}
				}
			}
			for flow = nil; flow == nil && len(waiting) > 0; waiting = waiting[1:] {
				flow, _ = getFlow(ctx, c, waiting[0])
			}
		}
	}
}

// parseValues reads the arguments from an index on, each as PARAMETER=VALUE.
func parseValues(args []string, from int) (map[string][]string, error) {
	given := map[string][]string{}
	for i, arg := range args[from:] {
		name, value, found := strings.Cut(arg, "=")
		if !found || name == "" {
			// It may be the second half of a secret, so it is not quoted.
			return nil, fmt.Errorf("argument %d is not PARAMETER=VALUE; quote a value that has spaces", from+i+1)
		}
		given[name] = append(given[name], value)
	}
	return given, nil
}

// splitValues tells lists from plain values: a name is a list if it is repeated, or declared as one.
func splitValues(given map[string][]string, declared iter.Seq[spec.Parameter]) (values map[string]string, lists map[string][]string) {
	values, lists = map[string]string{}, map[string][]string{}
	for name, items := range given {
		if len(items) > 1 {
			lists[name] = items
		} else {
			values[name] = items[0]
		}
	}
	if len(values) == 0 {
		return values, lists
	}
	undecided := maps.Clone(values)
	for parameter := range declared {
		if value, found := undecided[parameter.Name]; found && parameter.IsList() {
			delete(values, parameter.Name)
			lists[parameter.Name] = []string{}
			if value != "" {
				lists[parameter.Name] = []string{value}
			}
		}
		delete(undecided, parameter.Name)
		if len(undecided) == 0 {
			break
		}
	}
	return values, lists
}
