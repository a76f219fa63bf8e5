package autosys

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// known holds the keywords that are carried over, those that Tejun has no use for, and those that get a to-do of their own.
var known = func() map[string]bool {
	keys := map[string]bool{}
	for key := range strings.FieldsSeq(`job_type box_name command machine owner description application group sub_application
		condition date_conditions days_of_week run_calendar exclude_calendar start_times start_mins run_window timezone
		must_start_times must_complete_times max_run_alarm term_run_time n_retrys avg_runtime profile envvars
		std_in_file std_out_file std_err_file max_exit_success success_codes fail_codes resources
		watch_file watch_interval watch_file_min_size status auto_hold box_success box_failure box_terminator job_terminator
		send_notification notification_emailaddress notification_msg notification_template notification_alarm_types
		permission alarm_if_fail alarm_if_terminated priority job_load auto_delete job_class
		res_type amount value type workday non_workday holiday holcal cyccal adjust`) {
		keys[key] = true
	}
	return keys
}()

func (r *Reader) readWork(j *job) {
	j.Description, j.Category = j.get("description"), []string{j.get("application"), j.get("group")}
	j.User, _, _ = strings.Cut(j.get("owner"), "@")
	j.Retries = j.number("n_retrys")
	j.Timeout = model.Clock(j.number("term_run_time")).Duration()
	j.OverdueAfter = model.Clock(j.number("max_run_alarm")).Duration()
	j.Expected = model.Clock(j.number("avg_runtime")).Duration()
	if machines := items(j.get("machine")); len(machines) > 0 && !j.Group {
		j.Host = machines[0]
		if len(machines) > 1 {
			j.Lose(j.attributes["machine"].at, "it runs on the first of its machines; agents that share a name share their work")
		}
	}
	switch j.kind() {
	case "b", "box":
		if len(j.Members) == 0 {
			j.Stop(j.At, "the box has no members in these files")
		}
	case "", "c", "cmd":
		r.readCommand(j)
	case "f", "fw":
		r.readWatcher(j)
	default:
		j.Stop(j.attributes["job_type"].at, "a job of the type %.20s has no task here", strings.ToUpper(j.kind()))
	}
	r.readResources(j)
	r.noteTheRest(j)
}

func (r *Reader) readCommand(j *job) {
	if j.get("command") == "" {
		j.Stop(j.At, "it has no command")
		return
	}
	c := &model.Command{Windows: model.LooksLikeWindows(j.get("command")), Env: map[string]string{}, Parameters: map[string]string{}}
	j.Command, c.Line = c, r.withGlobals(j, c, "command")
	c.Stdin.Path = strings.TrimLeft(r.withGlobals(j, c, "std_in_file"), "< ")
	c.Stdout, c.Stderr = redirect(r.withGlobals(j, c, "std_out_file")), redirect(r.withGlobals(j, c, "std_err_file"))
	if profile := r.withGlobals(j, c, "profile"); profile != "" && c.Windows {
		j.Stop(j.attributes["profile"].at, "the variables of the profile %s are not in the files: put them in env", profile)
	} else if profile != "" {
		c.Setup = append(c.Setup, ". "+model.ShellPath(profile))
	}
	for _, setting := range environment.FindAllStringSubmatch(j.get("envvars"), -1) {
		c.Env[setting[1]] = strings.Trim(strings.TrimSpace(setting[2]), `"`)
	}
	if strings.Contains(j.get("envvars"), "$") {
		j.Stop(j.attributes["envvars"].at, "envvars names a variable, and nothing is expanded in env")
	}
	text := c.Line + c.Stdout.Path + c.Stderr.Path
	if strings.Contains(text, "AUTO_JOB_NAME") {
		c.Env["AUTO_JOB_NAME"] = j.Name
	}
	if strings.Contains(text, "AUTORUN") && !c.Windows {
		c.Setup = append(c.Setup, `export AUTORUN="$TEJUN_REQUEST_ID-$TEJUN_ATTEMPT"`)
	}
	if name := ownVariable.FindString(text); name != "" {
		j.Lose(j.attributes["command"].at, "AutoSys set %s, and Tejun does not", name)
	}
	c.SuccessCodes = successCodes(j)
}

var (
	environment = regexp.MustCompile(`([^\s,="]+)\s*=\s*("[^"]*"|[^,]*)`)
	ownVariable = regexp.MustCompile(`\b(AUTOUSER|AUTOSERV|AUTOSYS|AUTOPID|AUTO_JOB_PID)\b`)
	global      = regexp.MustCompile(`\$\$(?:\{([A-Za-z]\w*)\}|([A-Za-z]\w*))`)
)

// redirect reads a file for output, to which AutoSys appends unless it starts with one >.
func redirect(value string) model.Redirect {
	overwrites := strings.HasPrefix(value, ">") && !strings.HasPrefix(value, ">>")
	return model.Redirect{Path: strings.TrimLeft(value, "> "), Append: !overwrites}
}

// withGlobals returns an attribute with a parameter in the place of each global variable.
func (r *Reader) withGlobals(j *job, c *model.Command, key string) string {
	a := j.attributes[key]
	if !strings.Contains(a.value, "$$") {
		return a.value
	}
	var text strings.Builder
	done := 0
	for _, match := range global.FindAllStringIndex(a.value, -1) {
		name := strings.Trim(a.value[match[0]:match[1]], "${}")
		parameter := "global_" + strings.ToLower(name)
		value, defined := r.globals[name]
		if defined {
			r.Remark(a.at, "a global variable is a parameter of each job that reads it, with the value in the files as its default")
		} else {
			j.Stop(a.at, "the global variable %s has no value in the files: give the parameter %s one", name, parameter)
		}
		c.Parameters[parameter] = value
		text.WriteString(a.value[done:match[0]])
		if variable := "PARAM_" + strings.ToUpper(parameter); c.Windows {
			text.WriteString("%" + variable + "%")
		} else {
			text.WriteString(model.ShellVariable(text.String(), variable))
		}
		done = match[1]
	}
	return text.String() + a.value[done:]
}

func successCodes(j *job) []int {
	codes := model.Codes(0, j.number("max_exit_success"))
	if j.get("success_codes") != "" {
		codes = codeList(j, "success_codes")
	} else if j.get("fail_codes") != "" {
		codes = model.Codes(0, model.MaxExitCode)
	}
	failures := codeList(j, "fail_codes")
	codes = slices.DeleteFunc(codes, func(code int) bool { return slices.Contains(failures, code) })
	if len(codes) == 0 {
		j.Stop(j.At, "no exit code from 0 to %d is a success", model.MaxExitCode)
	}
	return codes
}

// codeList reads a list such as 0,4-8.
func codeList(j *job, key string) (codes []int) {
	for _, item := range items(j.get(key)) {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		from, fromErr := strconv.Atoi(first)
		to, toErr := strconv.Atoi(last)
		if fromErr != nil || toErr != nil {
			j.Stop(j.attributes[key].at, "%s has %.20q, which is no exit code or range of them", key, item)
			continue
		}
		codes = append(codes, model.Codes(from, to)...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

func (r *Reader) readWatcher(j *job) {
	a := j.attributes["watch_file"]
	if a.value == "" {
		j.Stop(j.At, "it has no watch_file")
		return
	}
	j.File = &spec.Wait{File: a.value, StableFor: "60s"}
	if seconds := j.number("watch_interval"); seconds > 0 {
		j.File.StableFor = spec.Duration(strconv.Itoa(seconds) + "s")
	}
	if strings.ContainsAny(a.value, "$`") {
		j.Stop(a.at, "watch_file has a variable, which a wait does not expand: use a placeholder such as %%job_business_day%%")
	}
	if size := j.get("watch_file_min_size"); strings.Trim(size, "0") != "" {
		j.Stop(j.attributes["watch_file_min_size"].at, "a wait has no least size, so it would accept a smaller file")
	}
}

var resource = regexp.MustCompile(`(?i)\(\s*([^\s,()]+)\s*,\s*quantity\s*=\s*(\d{1,6})\s*(?:,\s*free\s*=\s*([ayn])\s*)?\)`)

func (r *Reader) readResources(j *job) {
	a := j.attributes["resources"]
	if a.value == "" {
		return
	}
	matches := resource.FindAllStringSubmatch(a.value, -1)
	if len(matches) == 0 || len(matches) != strings.Count(a.value, "(") {
		j.Stop(a.at, "resources cannot be read: each is written as (NAME, QUANTITY=1)")
	}
	for _, match := range matches {
		units, _ := strconv.Atoi(match[2])
		j.Resources = append(j.Resources, model.Resource{Name: match[1], Units: units, At: a.at})
		if r.depleted[match[1]] || strings.EqualFold(match[3], "n") {
			j.Stop(a.at, "the resource %s is used up or only looked at, whereas a lock is taken and always given back", match[1])
		} else if !strings.EqualFold(match[3], "a") {
			r.Remark(a.at, "a lock is given back when its job fails, too")
		}
	}
}

// noteTheRest deals with the attributes that have no counterpart.
func (r *Reader) noteTheRest(j *job) {
	if j.flag("send_notification") {
		j.Lose(j.attributes["send_notification"].at, "only failures are mailed; a notification can tell of successes too")
	}
	if j.flag("send_notification") || strings.EqualFold(j.get("send_notification"), "f") {
		j.MailTo = items(strings.ReplaceAll(j.get("notification_emailaddress"), ";", ","))
	}
	for _, key := range slices.Sorted(maps.Keys(j.attributes)) {
		switch a := j.attributes[key]; {
		case a.value == "":
		case key == "status" && strings.HasPrefix(strings.ToUpper(a.value), "ON_"):
			j.Stop(a.at, "it is %s, which is a state of a run here: remove the step, or skip or hold it", strings.ToUpper(a.value))
		case key == "auto_hold" && j.flag(key):
			j.Stop(a.at, "auto_hold has it wait for a person, as this approval does: keep it, with a role of your own")
		case key == "box_success" || key == "box_failure":
			j.Stop(a.at, "%s is left out: a job set ends when all its steps have, with the worst of their results", key)
		case (key == "box_terminator" || key == "job_terminator") && j.flag(key):
			j.Lose(a.at, "%s is left out: a failure stops what follows it, and other branches run on", key)
		case key == "job_load" && j.number("priority") > 0:
			j.Lose(a.at, "job_load is left out: an agent's --slots, or a lock pool, limits a machine's load")
		case key == "alarm_if_fail" && j.flag(key):
			r.Remark(a.at, "a tejun_notification takes the place of alarms")
		case key == "permission":
			r.Remark(a.at, "grants take the place of permission")
		case !known[key] && (j.Group || j.Command != nil || j.File != nil):
			j.Lose(a.at, "the attribute %s is left out", key)
		}
	}
}
