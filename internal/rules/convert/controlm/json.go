package controlm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ReadJSON takes in a file of the Automation API, by putting it in the terms of an XML export.
func (r *Reader) ReadJSON(file, text string) error {
	root, err := parseJSON(file, text)
	if err != nil {
		return err
	}
	t := &translator{Reader: r}
	top := &element{}
	t.members(top, root, []*value{root.member("Defaults")}, "")
	t.joinFlows(top)
	if !slices.ContainsFunc(top.children, func(e *element) bool { return isUnit(e) || strings.HasSuffix(e.name, "CALENDAR") }) {
		top.children = nil
	}
	return r.collect(file, top.children)
}

type translator struct {
	*Reader
	flows []flow
}

// A flow is a sequence of names, in the folder that has it.
type flow struct {
	*value
	in *element
}

// renamed are the properties that are an attribute of the XML's under another name.
var renamed = map[string]string{
	"Application": "APPLICATION", "SubApplication": "SUB_APPLICATION", "Description": "DESCRIPTION", "Host": "NODEID",
	"RunAs": "RUN_AS", "Command": "CMDLINE", "FileName": "MEMNAME", "FilePath": "MEMLIB", "Script": "INSTREAM_JCL",
	"Confirm": "CONFIRM", "TimeZone": "TIMEZONE", "OrderMethod": "FOLDER_ORDER_METHOD", "AdjustEvents": "ADJUST_COND",
	"RunOnAllAgentsInGroup": "MULTY_AGENT",
}

// asVariables are those that the XML has as a variable.
var asVariables = map[string]string{
	"PreCommand": "PRECMD", "PostCommand": "POSTCMD", "Path": "FileWatch-FILE_PATH", "TimeLimit": "FileWatch-TIME_LIMIT",
	"MinimumSize": "FileWatch-MIN_DET_SIZE",
}

// The server's name is among these, since files that are deployed together often leave it to a default.
var unneeded = strings.Fields(`Type Name Comment Defaults CreatedBy Priority Critical DaysKeepActive DaysKeepActiveIfNotOk
	ActiveRetentionPolicy SiteStandard BusinessFields Documentation ControlmServer RetroactiveOrder SearchInterval RunAsDummy`)

// members translates the properties of an object. defaults are those that hold there, the outermost first.
func (t *translator) members(e *element, object *value, defaults []*value, kind string) {
	for _, v := range slices.Concat(inheritedBy(object, defaults, kind), object.parts) {
		switch typed := v.get("Type"); {
		case typed != "" && v.key != "Defaults":
			t.object(e, v, typed, defaults)
		case slices.Contains(unneeded, v.key):
		case v.key == "Jobs" || v.key == "SubFolders" || v.key == "Folders":
			for _, item := range v.parts {
				t.object(e, item, cmp.Or(item.get("Type"), strings.TrimSuffix(v.key, "s")), defaults)
			}
		case kind == "":
			e.add(v.key, v.at)
		default:
			t.property(e, v)
		}
	}
}

// inheritedBy lists the defaults for an object of a kind, such as Job:Command, that it does not override; the nearest last.
func inheritedBy(object *value, defaults []*value, kind string) (inherited []*value) {
	family, _, _ := strings.Cut(kind, ":")
	for _, level := range defaults {
		properties := slices.Concat(level.parts, level.member(family).parts)
		if kind != family {
			properties = append(properties, level.member(kind).parts...)
		}
		for _, v := range properties {
			forKind := strings.HasPrefix(v.key, "Job") || strings.HasSuffix(v.key, "Folder")
			if kind != "" && !forKind && (v.key == "When" || object.member(v.key) == absent) {
				inherited = append(inherited, v)
			}
		}
	}
	return inherited
}

func (t *translator) property(e *element, v *value) {
	switch {
	case v.key == "Script":
		e.set(renamed[v.key], strings.ReplaceAll(v.text, `\n`, "\n"))
	case renamed[v.key] != "":
		e.set(renamed[v.key], v.text)
	case asVariables[v.key] != "":
		e.add("VARIABLE", v.at, "NAME", asVariables[v.key], "VALUE", v.text)
	case v.key == "Arguments":
		for i, argument := range v.texts() {
			e.add("VARIABLE", v.at, "NAME", "PARM"+strconv.Itoa(i+1), "VALUE", argument)
		}
	case v.key == "Variables":
		for _, item := range v.parts {
			for _, variable := range item.parts {
				e.add("VARIABLE", variable.at, "NAME", "%%"+strings.TrimPrefix(variable.key, "%%"), "VALUE", variable.text)
			}
		}
	case v.key == "When":
		when(e, v)
	case v.key == "Rerun" || v.key == "RerunSpecificTimes" || v.key == "RerunIntervals":
		e.set("CYCLIC", "1")
		e.set("CYCLIC_TYPE", map[string]string{"RerunSpecificTimes": "S", "RerunIntervals": "V"}[v.key])
		e.set("CYCLIC_TIMES_SEQUENCE", strings.Join(v.member("At").texts(), ","))
		e.set("IND_CYCLIC", v.get("From"))
		fallthrough
	case v.key == "RerunLimit":
		e.set("MAXRERUN", cmp.Or(v.get("Times"), e.get("MAXRERUN")))
		if every := v.get("Every"); every != "" {
			e.set("INTERVAL", every+cmp.Or(v.get("Units"), "Minutes")[:1])
		}
	default:
		e.add(v.key, v.at, "SETTING", strconv.FormatBool(len(v.parts) == 0 || e.get("APPL_TYPE") != ""))
	}
}

// object translates a member that has a Type.
func (t *translator) object(e *element, v *value, kind string, defaults []*value) {
	name := cmp.Or(v.get("Name"), v.key)
	switch family, sort, _ := strings.Cut(kind, ":"); {
	case family == "Job" || strings.HasSuffix(kind, "Folder"):
		t.unit(e, v, kind, append(slices.Clone(defaults), v.member("Defaults")))
	case kind == "Flow":
		t.flows = append(t.flows, flow{v, e})
		for _, inner := range v.parts {
			if inner.get("Type") != "" {
				t.object(e, inner, inner.get("Type"), defaults)
			}
		}
	case kind == "WaitForEvents":
		waitForEvents(e, v)
	case kind == "AddEvents":
		for _, item := range v.member("Events").parts {
			e.add("OUTCOND", item.at, "NAME", item.get("Event"), "ODATE", eventDate(item))
		}
	case kind == "DeleteEvents":
	case family == "Resource" && (sort == "Semaphore" || sort == "Pool"):
		e.add("QUANTITATIVE", v.at, "NAME", name, "QUANT", v.get("Quantity"))
	case family == "Resource":
		e.add("CONTROL", v.at, "NAME", name, "TYPE", v.get("MutexType")+v.get("LockType"))
	case family == "If":
		ifActions(e, v, sort)
	case kind == "Notify:DoesNotEnd":
		e.add("SHOUT", v.at, "WHEN", "LATETIME", "TIME", v.get("By"))
	case kind == "Notify:ExecutionTime" && v.get("Criteria") == "GreaterThan":
		e.add("SHOUT", v.at, "WHEN", "EXECTIME", "TIME", ">"+v.get("Value"))
	case family == "Notify":
		e.add("SHOUT", v.at, "WHEN", sort)
	case family == "Calendar":
		calendar(e, v, name, sort)
	default:
		e.add(kind, v.at)
	}
}

var unitElements = map[string]string{"Folder": "SMART_FOLDER", "SimpleFolder": "FOLDER", "SubFolder": "SUB_FOLDER"}

func (t *translator) unit(parent *element, v *value, kind string, defaults []*value) {
	e := parent.add(cmp.Or(unitElements[kind], "JOB"), v.at, "JOBNAME", cmp.Or(v.get("Name"), v.key))
	switch sort := strings.TrimPrefix(kind, "Job:"); {
	case kind == "Folder" || kind == "SimpleFolder":
		e.set("FOLDER_ORDER_METHOD", "Automatic")
	case sort == "Dummy" || v.get("RunAsDummy") == "true":
		e.set("TASKTYPE", "Dummy")
	case sort == "FileWatcher:Create":
		e.set("APPL_TYPE", "FileWatch")
	case !slices.Contains([]string{"SubFolder", "Job", "Command", "Script", "EmbeddedScript"}, sort):
		e.set("APPL_TYPE", sort)
	}
	t.members(e, v, defaults, kind)
}

var eventDates = map[string]string{
	"": "ODAT", "OrderDate": "ODAT", "RunDate": "ODAT", "PreviousOrderDate": "PREV", "PreviousRunDate": "PREV",
	"NextOrderDate": "NEXT", "NextRunDate": "NEXT", "AnyDate": "****", "NoDate": "STAT",
}

func eventDate(item *value) string { return cmp.Or(eventDates[item.get("Date")], item.get("Date")) }

// waitForEvents translates a list of events, in which "OR", "AND" and parentheses may stand between them.
// The list is put in parentheses of its own, since a job must have all of its lists.
func waitForEvents(e *element, v *value) {
	opening := "("
	var last *element
	for _, item := range v.member("Events").parts {
		switch word := strings.ToUpper(item.text); {
		case item.isObject:
			last = e.add("INCOND", item.at, "NAME", item.get("Event"), "ODATE", eventDate(item), "OP", opening)
			opening = ""
		case word == "(":
			opening += word
		case last != nil && word == ")":
			last.set("OP", last.get("OP")+word)
		case last != nil && (word == "OR" || word == "AND"):
			last.set("AND_OR", word)
		default:
			e.add("STOP", item.at, "MESSAGE", fmt.Sprintf("its events have %.40q, which is not understood", item.text))
		}
	}
	if last != nil {
		last.set("OP", last.get("OP")+")")
	}
}

var actions = map[string]string{
	"SetToOK": "DOOK", "SetToNotOK": "DONOTOK", "Rerun": "DORERUN", "Mail": "DOMAIL", "Notify": "DOSHOUT", "Remedy": "DOREMEDY",
	"Run": "DOFORCEJOB", "Event:Add": "DOCOND",
}

func ifActions(e *element, v *value, sort string) {
	code := cmp.Or(v.get("CompletionStatus"), v.get("Code"), sort)
	switch word := strings.ToUpper(code); {
	case word == "ANY":
		code = "*"
	case v.get("CompletionStatus") == "" || word == "OK" || word == "NOTOK":
	case strings.ContainsAny(code[:1], "<>=!"):
		code = "COMPSTAT" + code
	default:
		code = "COMPSTAT=" + code
	}
	on := e.add("ON", v.at, "CODE", code, "STMT", v.get("Statement"))
	for _, action := range v.parts {
		if kind := strings.TrimPrefix(action.get("Type"), "Action:"); kind != "" && kind != "Event:Delete" {
			name := cmp.Or(action.get("Event"), action.get("Job"), action.get("Folder"))
			on.add(cmp.Or(actions[kind], kind), action.at, "NAME", name, "ODATE", eventDate(action),
				"FOLDER_NAME", action.get("Folder"), "DEST", action.get("To"), "CC_DEST", action.get("CC"))
		}
	}
}

// joinFlows turns each step of a Flow into a condition of its own. A name is a member's, or a path with colons.
func (t *translator) joinFlows(top *element) {
	members := map[*element]map[string]*element{}
	find := func(in *element, path string) *element {
		for name := range strings.SplitSeq(path, ":") {
			if members[in] == nil && in != nil {
				members[in] = map[string]*element{}
				for _, child := range slices.Backward(in.children) {
					members[in][child.get("JOBNAME")] = child
				}
			}
			in = members[in][name]
		}
		return in
	}
	for _, f := range t.flows {
		previous := ""
		for i, item := range f.member("Sequence").parts {
			unit := cmp.Or(find(f.in, item.text), find(top, item.text))
			if unit == nil || !isUnit(unit) {
				t.Todo(item.at, "the flow %s names %s, which is not there", f.key, item.text)
				unit = &element{}
			}
			if i > 0 {
				unit.add("INCOND", item.at, "NAME", previous)
			}
			previous = fmt.Sprintf("%s (%s:%d, item %d of %s)", item.text, f.at.File, f.at.Line, i+1, f.key)
			unit.add("OUTCOND", item.at, "NAME", previous)
		}
	}
}
