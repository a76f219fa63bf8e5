package spec

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type library map[Ref]Definition

func (l library) Lookup(kind Kind, name string) Definition { return l[Ref{kind, name}] }

// eachDefinition reads lines of "kind/name attributes". The first is the root.
func eachDefinition(text string, parse func(kind Kind, body string) Definition) (root Ref, defs library) {
	defs = library{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		selector, body, _ := strings.Cut(strings.TrimSpace(line), " ")
		kind, name, _ := strings.Cut(selector, "/")
		if len(defs) == 0 {
			root = Ref{Kind(kind), name}
		}
		defs[Ref{Kind(kind), name}] = parse(Kind(kind), "'name':'"+name+"',"+body)
	}
	return root, defs
}

func libraryOf(t testing.TB, text string) (Ref, library) {
	t.Helper()
	return eachDefinition(text, func(kind Kind, body string) Definition {
		def, faults := Parse(kind, named(body), nil)
		if faults != nil {
			t.Fatalf("%s: %q", body, faults)
		}
		return def
	})
}

var treeCases = []struct {
	name, definitions string
	inputs            string
	want              []string
}{
	{name: "values pass through sets and pass_values", inputs: `'values':{'region':'east','day':'1'}`, definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'day'}],'steps':[{'id':'a','job_set':'mid'}]
		job-sets/mid 'mode':'parallel','steps':[{'id':'a','job':'outer','values':{'note':'%day% %Y%m'}}]
		jobs/outer 'stepset':'body','parameters':[{'name':'note','required':true}]
		stepsets/body 'type':'serial','steps':[{'id':'a','job':'inner','pass_values':true}]
		jobs/inner 'noop':{},'parameters':[{'name':'region','required':true,'allowed':['east']},{'name':'note','required':true}]`},
	{name: "a stepset sees its job's parameters and the iteration", definitions: `
		jobs/top 'stepset':'each','parameters':[{'name':'hosts','type':'list'},{'name':'u','read_only':true}],'parameter_sources':[{'credential':{'name':'c','keys':{'u':'u'}}}]
		stepsets/each 'type':'iterative_serial','iterate_over':'hosts','steps':[{'id':'a','stepset':'in'},{'id':'b','job':'nested'}]
		stepsets/in 'type':'switch','switch_on':'job_iterate_value','steps':[{'id':'a','case':'x','os_user':'%u%','command':{'program':'%hosts%[%job_iterate_index%]'}}]
		jobs/nested 'command':{'program':'%job_iterate_value%'}`},
	{name: "a secret is bound to a secret", inputs: `'values':{'pw':'x'}`, definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'pw','secret':true,'required':true}],'steps':[{'id':'a','job':'j','values':{'key':'%pw%'}}]
		jobs/j 'noop':{},'parameters':[{'name':'key','secret':true,'required':true}]`},
	{name: "an earlier step may set what the set declares", definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'file'}],'steps':[{'id':'a','job':'first'},{'id':'b','job':'j'}]
		jobs/first 'noop':{}
		jobs/j 'noop':{},'parameters':[{'name':'file','required':true}]`},
	{name: "a binding shields a job from the submitted value", inputs: `'values':{'size':'large'},'targets':['host']`, definitions: `
		job-sets/top 'mode':'serial','steps':[{'id':'a','job':'j','values':{'size':'1'},'targets':['db']}]
		jobs/j 'noop':{},'target_types':['database'],'parameters':[{'name':'size','type':'number'}]
		targets/db 'type':'database'
		targets/host 'type':'host'`},
	{name: "a job submits itself, and its post_process gets its values", inputs: `'values':{'to':'x'}`, definitions: `
		jobs/top 'shell':{'script':'x'},'subrequests':['top','sub'],'post_process':'mail'
		jobs/sub 'noop':{},'parameters':[{'name':'given','required':true}]
		jobs/mail 'wait':{'job':'top'},'parameters':[{'name':'to','required':true}]`},
	{name: "an iteration keeps its steps apart from a post_process", inputs: `'list_values':{'all':[]}`, definitions: `
		jobs/top 'stepset':'s','post_process':'j','parameters':[{'name':'all','type':'list','required':true}]
		stepsets/s 'type':'iterative_serial','iterate_over':'all','steps':[{'id':'post_process','noop':{}}]
		jobs/j 'noop':{}`},

	{name: "a step at the path of a post_process", want: []string{"stepsets/s:steps[0].id: post_process of jobs/top"}, definitions: `
		jobs/top 'stepset':'s','post_process':'j'
		stepsets/s 'type':'serial','steps':[{'id':'post_process','noop':{}}]
		jobs/j 'noop':{}`},
	{name: "an empty binding of a required value", want: []string{"job-sets/top:steps[0].values.dir: is empty"}, definitions: `
		job-sets/top 'mode':'serial','steps':[{'id':'a','job':'j','values':{'dir':''}}]
		jobs/j 'noop':{},'parameters':[{'name':'dir','required':true}]`},
	{name: "an empty submission of a required value", inputs: `'values':{'dir':''}`, want: []string{"values.dir: is empty"}, definitions: `
		jobs/top 'noop':{},'parameters':[{'name':'dir','required':true}]`},
	{name: "missing", want: []string{"jobs/top:stepset: there is no stepset gone"}, definitions: `jobs/top 'stepset':'gone'`},
	{name: "cycle", want: []string{"jobs/top:stepset: jobs/top → stepsets/s → jobs/top"}, definitions: `
		jobs/top 'stepset':'s'
		stepsets/s 'type':'serial','steps':[{'id':'a','job':'top'}]`},
	{name: "a stepset's names", definitions: `
		jobs/top 'stepset':'s','parameters':[{'name':'region'},{'name':'u'}]
		stepsets/s 'type':'iterative_serial','iterate_over':'region','steps':[{'id':'a','command':{'program':'%regoin%'},'os_user':'%u%'}]`,
		want: []string{`stepsets/s:steps[0].command.program: of jobs/top, or a built-in name; did you mean "region"?`,
			"stepsets/s:steps[0].os_user: cannot choose the user", "stepsets/s:iterate_over: region is not a list"}},
	{name: "a secret chooses no step", definitions: `
		jobs/top 'stepset':'s','parameters':[{'name':'pin','secret':true},{'name':'all','type':'list'}]
		stepsets/s 'type':'iterative_serial','iterate_over':'all','iterate_filter':'%pin%','steps':[{'id':'a','stepset':'in'}]
		stepsets/in 'type':'switch','switch_on':'pin','steps':[{'id':'a','case':'1','noop':{}}]`,
		want: []string{"stepsets/s:iterate_filter: pin is secret", "stepsets/in:switch_on: pin is secret"}},
	{name: "a job set's names", definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'region'}],'steps':[{'id':'a','job':'j','values':{'a':'%regoin%'}}]
		jobs/j 'command':{'program':'%job_iterate_value%'},'parameters':[{'name':'a'}]`,
		want: []string{`job-sets/top:steps[0].values.a: did you mean "region"?`, "jobs/j:command.program: needs an iterative stepset"}},
	{name: "bindings", definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'pw','secret':true}],'steps':[{'id':'a','job':'j','targets':['host'],'values':{'fixed':'','key':'x','list':'','plain':'%pw%','sise':'1','size':'x'}}]
		jobs/j 'noop':{},'target_types':['database'],'parameters':[{'name':'fixed','read_only':true},{'name':'key','secret':true},{'name':'list','type':'list'},{'name':'plain'},{'name':'size','type':'number'}]
		targets/host 'type':'host'`,
		want: []string{"job-sets/top:steps[0].values.fixed: read_only", "job-sets/top:steps[0].values.key: may hold a secret",
			"job-sets/top:steps[0].values.list: list_values", `job-sets/top:steps[0].values.sise: did you mean "size"?`,
			"job-sets/top:steps[0].values.size: not a number", "job-sets/top:steps[0].targets[0]: only database",
			"job-sets/top:steps[0].values.plain: pw is secret"}},
	{name: "values that nothing can give", definitions: `
		jobs/top 'stepset':'s','parameters':[{'name':'a','default':''},{'name':'pw','secret':true}]
		stepsets/s 'type':'serial','steps':[{'id':'a','job':'j'}]
		jobs/j 'noop':{},'parameters':[{'name':'a','required':true},{'name':'pw','secret':true,'required':true}]`,
		want: []string{"stepsets/s:steps[0]: bind it, or set pass_values", "stepsets/s:steps[0]: only by a binding"}},
	{name: "a list meets a plain value", want: []string{"job-sets/top:parameters[0].type: where it is not a list"}, definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'a','type':'list'}],'steps':[{'id':'a','job':'j'}]
		jobs/j 'noop':{},'parameters':[{'name':'a'}]`},
	{name: "inputs", inputs: `'values':{'fixed':'','key':'','other':'','size':'x'},'targets':['host','host']`, definitions: `
		job-sets/top 'mode':'serial','parameters':[{'name':'first'},{'name':'colour','default':'green'}],'steps':[{'id':'a','job':'j'}]
		jobs/j 'noop':{},'target_types':['database'],'parameters':[{'name':'fixed','read_only':true},{'name':'key','secret':true},{'name':'size','type':'number'},{'name':'first','required':true},{'name':'all','type':'list','required':true},{'name':'colour','allowed':['red']}]
		targets/host 'type':'host'`,
		want: []string{"values.fixed: read_only", "values.key: a secret of something below", "values.other: not a parameter",
			"values.size: not a number (in jobs/j)", "values.colour: has a default in job-sets/top that jobs/j refuses", "values.first: is required by jobs/j",
			"list_values.all: is required", "targets[0]: only database", "targets[1]: only database", "targets[1]: twice"}},
	{name: "a root in another application", want: []string{"job: cannot be the root"}, definitions: `jobs/top 'noop':{},'effective_application':'other'`},
}

func checkAll(root Ref, defs Resolver, inputs string) []Fault {
	var submission struct {
		Inputs
		Name string `json:"name"`
	}
	tree, faults := NewTree(root, defs)
	if faults != nil {
		return faults
	}
	return append(Decode(named(inputs), &submission), tree.CheckInputs(submission.Inputs)...)
}

func TestTrees(t *testing.T) {
	for _, c := range treeCases {
		t.Run(c.name, func(t *testing.T) {
			root, defs := libraryOf(t, c.definitions)
			expectFaults(t, checkAll(root, defs, c.inputs), c.want...)
		})
	}
}

func TestUnknownValuesCauseNoFaultInATree(t *testing.T) {
	for _, c := range treeCases {
		if c.want != nil {
			continue
		}
		rapid.Check(t, func(t *rapid.T) {
			root, defs := eachDefinition(c.definitions, func(kind Kind, body string) Definition {
				if rapid.IntRange(0, 9).Draw(t, "opaque") == 5 {
					return Opaque(Ref{kind, "opaque"})
				}
				return parseWithUnknowns(t, kind, body)
			})
			if faults := checkAll(root, defs, c.inputs); faults != nil {
				t.Fatalf("%s: %q", c.name, faults)
			}
		})
	}
}

func TestATreeListsWhatItNames(t *testing.T) {
	tree, _ := NewTree(libraryOf(t, `
		job-sets/top 'mode':'parallel','steps':[{'id':'a','job':'j','targets':['b','%job_name%']},{'id':'b','job':'j'}]
		jobs/j 'shell':{'script':'x'},'target':'a','subrequests':['sub']
		jobs/sub 'wait':{'job':'watched'}`))
	if got := fmt.Sprint(tree.Definitions(), tree.LiteralTargets(), tree.NamesTarget("c")); got != "[job-sets/top jobs/j jobs/sub] [a b] false" {
		t.Error(got)
	}
}

func TestATriggerHoldsNoSecret(t *testing.T) {
	root, defs := libraryOf(t, `
		jobs/j 'noop':{},'parameters':[{'name':'pw','secret':true}]
		triggers/t 'job':'j','webhook':{},'values':{'pw':'x'}`)
	tree, _ := NewTree(root, defs)
	expectFaults(t, tree.CheckTrigger(defs[Ref{Triggers, "t"}].(*Trigger)), "values.pw: may hold a secret")
}

// tower nests so many sets, each of which runs the next in two steps.
func tower(t testing.TB, sets int, mode, second string) (Ref, library) {
	var text strings.Builder
	for i := range sets {
		next := fmt.Sprintf("'job_set':'s%d'", i+1)
		if i == sets-1 {
			next = "'job':'j'"
		}
		fmt.Fprintf(&text, "job-sets/s%d 'mode':'%s','steps':[{'id':'a',%s},{'id':'b',%s%s}]\n", i, mode, next, next, second)
	}
	return libraryOf(t, text.String()+"jobs/j 'noop':{},'parameters':[{'name':'a'}]")
}

func TestTreeLimits(t *testing.T) {
	const onFailure = ",'after':['a'],'when':'any_failed'"
	_, faults := NewTree(tower(t, MaxDepth, Graph, onFailure)) // of four thousand million paths
	expectFaults(t, faults)
	_, faults = NewTree(tower(t, MaxDepth+1, Graph, onFailure))
	expectFaults(t, faults, "job-sets/s0:steps[0].job_set: limit of 32")
	_, faults = NewTree(tower(t, 18, Parallel, ""))
	expectFaults(t, faults)
	_, faults = NewTree(tower(t, 19, Serial, ""))
	expectFaults(t, faults, "job-sets/s0:: limit of 1000000")
}

func TestCycles(t *testing.T) {
	root, defs := libraryOf(t, `
		job-sets/a 'mode':'serial','steps':[{'id':'x','job':'gone'},{'id':'y','job_set':'b'}]
		job-sets/b 'mode':'serial','steps':[{'id':'x','job_set':'a'}]
		jobs/self 'shell':{'script':'x'},'subrequests':['self']
		triggers/xy 'job':'y','after':{'job':'x'}
		triggers/yz 'job':'z','after':{'job':'y'}`)
	expectFaults(t, CheckCycle(root, defs), "steps[1].job_set: job-sets/a → job-sets/b → job-sets/a")
	expectFaults(t, CheckCycle(Ref{Jobs, "self"}, defs))

	triggers := []*Trigger{defs[Ref{Triggers, "xy"}].(*Trigger), defs[Ref{Triggers, "yz"}].(*Trigger)}
	back := &Trigger{Meta: Meta{Name: "back"}, Runnable: Runnable{Job: "x"}, After: &After{Runnable: Runnable{Job: "z"}}}
	expectFaults(t, CheckTriggerCycles(triggers))
	expectFaults(t, CheckTriggerCycles(append(triggers, back)), "triggers/xy:after: never stop")
	expectFaults(t, CheckTriggerCycle(back, slices.Values(triggers)), "after: jobs/z → triggers/back → jobs/x → triggers/xy")
	back.Name = "xy"
	expectFaults(t, CheckTriggerCycle(back, slices.Values(triggers)))
}
