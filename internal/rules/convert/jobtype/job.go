package jobtype

import (
	"cmp"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A jobType is one <jobType> on its way to a job.
type jobType struct {
	*Library
	root *element
	job  spec.Job
	item *draft.Item // nil until it is begun

	parameters map[string]*spec.Parameter // by their names in the XML
	declared   []*spec.Parameter
	taken      draft.Names
	setBy      map[*spec.Parameter]string // the type of the source

	overTargets bool     // the step at hand is in an iteration over the targets
	afterwards  []func() // what waits until every parameter's secrecy is known
	converted   bool
	incomplete  bool // it nests a job type that is not in the library
}

func (t *jobType) lose(e *element, format string, args ...any) {
	t.draft.Lose(t.item, e.at, format, args...)
}

func (t *jobType) remark(e *element, format string, args ...any) {
	t.draft.Remark(e.at, format, args...)
}

func (t *jobType) convert() {
	if t.item != nil {
		return
	}
	name := t.root.get("name")
	t.item = t.draft.Add(t.root.at, spec.Jobs, name, &t.job)
	if t.job.Name != name {
		t.remark(t.root, "the job type %q is the job %s", name, t.job.Name)
	}
	t.job.Description = "From the Enterprise Manager job type " + cmp.Or(name, t.job.Name)
	if version := t.root.get("version"); version != "" {
		t.job.Description += ", version " + version
	}
	t.convertTargets()
	t.dismissDisplay()
	for _, source := range t.root.listed("paramInfo", "paramSource") {
		t.addSource(source)
	}
	for _, privilege := range t.root.listed("securityInfo", "privilege") {
		t.addPrivilege(privilege)
	}
	for _, info := range t.root.all("lockInfo") {
		t.addLocks(info)
	}
	t.convertBody()
	t.root.leftovers(t.lose)
	t.converted = true
}

func (t *jobType) convertTargets() {
	t.job.TargetTypes = commaList(t.root.get("targetTypes"))
	if t.draft.Target != "" {
		t.job.Targets = []string{t.draft.Target}
	}
	if t.root.flag("singleTarget") {
		t.job.TargetMode = "each"
	}
	if bound := t.root.choice("agentBound", "true", "false"); bound != "" && (bound == "true") != t.job.Each() {
		t.job.AgentBound = new(bound == "true")
	}
}

func (t *jobType) dismissDisplay() {
	const why = "displayInfo and editable are not needed: the console makes a job's form from its parameters"
	if _, found := t.root.lookup("editable"); found {
		t.remark(t.root, why)
	}
	for _, display := range t.root.all("displayInfo") {
		display.dismiss()
		t.remark(display, why)
	}
}

func (t *jobType) convertBody() {
	sets := t.root.all("stepset")
	if len(sets) == 0 {
		t.job.Task = t.placeholderTask(t.root, "the job type has no <stepset>")
		return
	}
	for _, extra := range sets[1:] {
		extra.used = false
	}
	main := sets[0]
	t.job.Stepset = t.addStepset(main, t.job.Name)
	if restartMode(main) != "" {
		// A job has no restart mode of its own, so each step takes it.
		set := t.draft.Lookup(spec.Stepsets, t.job.Stepset).(*spec.Stepset)
		for i := range set.Steps {
			set.Steps[i].RestartMode = restartMode(main)
		}
	}
}

func (t *jobType) addPrivilege(e *element) {
	required := spec.RequiredPrivilege{Privilege: e.get("name"), At: evaluatedAt(e)}
	if e.choice("type", "system", "target") != "system" {
		required.Targets = t.targetList(e)
		if list := e.get("targetNamesParam"); list != "" {
			e.get("targetTypesParam")
			required.Targets = append(required.Targets, t.listPlaceholder(e, list))
		}
		if len(required.Targets) == 0 {
			required.Targets = []string{allTargets}
		}
	}
	t.job.RequiredPrivileges = append(t.job.RequiredPrivileges, required)
	t.remark(e, "a submitter needs a tejun_grant that gives %q", required.Privilege)
}

var lockTypes = map[string]string{
	"global": spec.LockGlobal, "targetNamed": spec.LockTargetNamed, "targetExclusive": spec.LockTargetExclusive,
}

func (t *jobType) addLocks(info *element) {
	if info.choice("action", "suspend", "abort") == "abort" {
		t.job.OnLockConflict = "abort"
	}

	for _, e := range info.all("lock") {
		lock := spec.Lock{Type: e.translate("type", lockTypes)}
		e.used = lock.Type != ""
		if !e.used {
			continue
		}
		lock.Name = t.template(e, e.get("name"))
		if lock.Type != spec.LockGlobal && !passesAll(e, "targetList", "allTargets") {
			lock.Targets = t.targetList(e)
		}
		t.job.Locks = append(t.job.Locks, lock)
	}
}

const allTargets = "%job_target_names%"

// targetList reads the <target> elements of e.
func (t *jobType) targetList(e *element) (names []string) {
	for _, target := range e.listed("targetList", "target") {
		names = append(names, t.targetName(target, target.get("name")))
		target.get("type")
	}
	return names
}

// targetName converts a target's name. Its type is not needed, since a name is unique here.
func (t *jobType) targetName(e *element, name string) string {
	if name == "" || strings.Contains(name, "%") {
		return t.template(e, name)
	}
	valid := draft.Name(name, "target")
	t.remark(e, "the target %q needs a tejun_target named %s", name, valid)
	return valid
}

// evaluatedAt is the value of `at` for a source or a privilege.
func evaluatedAt(e *element) string {
	if e.choice("evaluateAtSubmission", "true", "false") == "false" {
		return spec.AtExecution
	}
	return ""
}

func (t *jobType) finish() {
	for _, f := range t.afterwards {
		f()
	}
	for _, parameter := range t.declared {
		t.job.Parameters = append(t.job.Parameters, *parameter)
	}
}

// checkTree finds now what would otherwise refuse the first submission.
func (t *jobType) checkTree() {
	if t.incomplete {
		return
	}
	_, faults := spec.NewTree(spec.Ref{Kind: spec.Jobs, Name: t.job.Name}, t.draft)
	for _, fault := range faults {
		t.lose(t.root, "the job %s cannot be submitted yet: %v", t.job.Name, fault)
	}
}
