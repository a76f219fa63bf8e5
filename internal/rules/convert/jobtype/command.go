package jobtype

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A command is one <step>.
type command struct {
	*jobType
	e      *element
	params named
}

func (t *jobType) convertCommand(e *element, step *spec.StepsetStep) {
	c := command{t, e, namedIn(e, "paramList", "param")}
	switch name := e.get("command"); key(name) {
	case "remoteop", "remotecommand":
		step.Command = c.remoteOp()
		c.flagSecret(step.Command.Program, strings.Join(step.Command.Args, " "), step.Command.Stdin)
	case "putfile", "generatefile":
		step.PutFile = c.putFile()
		if step.PutFile.Content != nil {
			c.flagSecret(*step.PutFile.Content)
		}
	case "getfile":
		step.GetFile = &spec.GetFile{Path: c.get("sourceFile")}
	case "filetransfer", "transferfile":
		step.TransferFile = &spec.TransferFile{From: c.transferEnd("source"), To: c.transferEnd("dest")}
		return
	case "repsql":
		step.SQL = c.repositorySQL()
		c.flagSecret(step.SQL.Statement)
		return
	default:
		step.Task = t.placeholderTask(e, "the command "+strconv.Quote(name)+" has no counterpart")
		return
	}
	step.Target, step.OSUser = c.target(""), c.osUser("")
}

func (c *command) flagSecret(words ...string) {
	c.draft.FlagSecret(c.item, c.e.at, "the step", words...)
}

// placeholderTask keeps the place of a step that cannot be converted, and fails.
func (t *jobType) placeholderTask(e *element, why string) spec.Task {
	e.dismiss()
	t.lose(e, "%s: a task that fails stands in its place", why)
	return spec.Task{Shell: &spec.Shell{Script: "echo 'This step has yet to be written.' >&2\nexit 1\n"}}
}

func (c *command) value(param *element) string {
	return c.template(param, c.guarded(param, param.text()))
}

func (c *command) get(names ...string) string { return c.value(c.params.find(names...)) }

// verbatim is get for a text whose spaces matter.
func (c *command) verbatim(names ...string) string {
	param := c.params.find(names...)
	return c.template(param, c.guarded(param, param.content()))
}

func (c *command) args(name string) (args []string) {
	param := c.params.find(name)
	for _, value := range param.all("parameterValue") {
		args = append(args, c.template(param, c.guarded(param, value.text())))
	}
	text := c.guarded(param, param.text())
	// Commas split the arguments after substitution there, and never here: a parameter that holds them all is a list.
	if sole, _ := soleName(text); strings.Contains(key(sole), "args") && c.setBy[c.parameters[sole]] == "" {
		c.remark(param, "%s is a list here, with one argument an item", c.listName(param, sole))
	}
	return append(args, c.templates(param, commaList(text))...)
}

func (c *command) target(prefix string) string {
	c.params.find(prefix + "TargetType").text()
	param := c.params.find(prefix + "TargetName")
	return c.targetName(param, param.text())
}

func (c *command) osUser(prefix string) string {
	if password := c.params.find(prefix + "Password"); password.used {
		password.dismiss()
		c.remark(password, "no password is needed: an agent becomes any user that its --allow-os-user lists")
	}
	param := c.params.find(prefix + "Username")
	text := param.text()
	param.flag("encrypted")
	sole, _ := soleName(text)
	switch parameter := c.parameters[sole]; {
	case !strings.Contains(text, "%"):
		return cmp.Or(text, draft.Literal(c.draft.OSUser))
	case parameter != nil && c.setBy[parameter] == credentialSource:
		parameter.ReadOnly = true
		return c.template(param, text)
	case c.draft.OSUser == "":
		c.lose(param, "a submitter cannot choose the OS user, so %s is left out and the step runs as the agent's task user: "+
			"give --os-user, or take it from a credential", text)
	default:
		c.remark(param, "a submitter cannot choose the OS user, so %s stands for %s", c.draft.OSUser, text)
	}
	return draft.Literal(c.draft.OSUser)
}

func (c *command) remoteOp() *spec.Command {
	converted := &spec.Command{Program: c.get("remoteCommand", "command"), Args: c.args("args")}
	converted.Stdin = c.verbatim("input", "script")
	converted.SuccessCodes, converted.FailureCodes = c.codes("successStatus"), c.codes("failureStatus")
	if len(converted.SuccessCodes) == 1 && converted.SuccessCodes[0] == 0 {
		converted.SuccessCodes = nil // the default
	}
	synchronous := key(c.params.find("executeSynchronous").text()) == "true"
	if !synchronous && len(converted.SuccessCodes)+len(converted.FailureCodes) > 0 {
		c.remark(c.e, "successStatus and failureStatus always apply here; "+
			"Enterprise Manager documents them only with executeSynchronous")
	}
	if output := c.params.find("outputType"); key(output.text()) == "command" {
		c.lose(output, "command blocks in the output are not run: have the script write to $TEJUN_OUTPUT, or add a sql step")
	}
	return converted
}

func (c *command) codes(name string) (codes []int) {
	param := c.params.find(name)
	for _, item := range commaList(param.text()) {
		if code, err := strconv.ParseUint(item, 10, 8); err == nil {
			codes = append(codes, int(code))
		} else {
			c.lose(param, "%s: %q is left out, as it is no exit code from 0 to 255", name, item)
		}
	}
	return codes
}

func (c *command) putFile() *spec.PutFile {
	converted := &spec.PutFile{Path: c.get("destFile")}
	switch source := c.params.find("sourceType"); key(source.text()) {
	case "file", "filesystem":
		converted.FromFile = strings.TrimLeft(path.Clean("/"+c.get("sourceFile")), "/")
		c.lose(source, "the file to send is not in the XML: put it at %s below the servers' --files directory", converted.FromFile)
	case "sql":
		c.params.find("sqlType").text() // a CLOB and a BLOB are both bytes here
		converted.FromSQL = new(c.query(c.e, c.params.find("accessSql").text(), nil))
	default:
		source.used = source.used && key(source.text()) == "inline"
		converted.Content = new(c.verbatim("contents"))
	}
	return converted
}

func (c *command) transferEnd(prefix string) spec.TransferEnd {
	end := spec.TransferEnd{Target: c.target(prefix), OSUser: c.osUser(prefix), Path: c.get(prefix + "File")}
	if program := c.get(prefix + "Command"); program != "" {
		end.Command = &spec.TransferCommand{Program: program, Args: c.args(prefix + "Args")}
		c.flagSecret(program, strings.Join(end.Command.Args, " "))
	}
	return end
}
