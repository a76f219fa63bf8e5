package crontab

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// The options that cronie and the BSDs take before a command: -n and -q for less mail and log, -s for no overlap.
var commandOptions = regexp.MustCompile(`^(-[nqs]+[ \t]+)+`)

func (c *converter) addEntry(l line) {
	description := c.description()
	extra, command := extraFields(l.rest, c.kind)
	user := c.OSUser
	if c.kind == System {
		user, command = firstWord(command)
		if command == "" || !userName.MatchString(user) {
			c.Lose(c.Comment(description), c.at,
				"an entry of a system crontab needs a user, then a command; if this is a user's crontab, give --crontab user")
			return
		}
	}
	options := commandOptions.FindString(command)
	script, input := splitInput(command[len(options):])
	if strings.TrimSpace(script) == "" {
		c.Lose(c.Comment(description), c.at, "the entry has no command before its first %%")
		return
	}
	item := c.addJob(user, script, input, description)
	job := item.Definition.(*spec.Job)
	c.FlagSecret(item, c.at, "the command", script, input)
	c.noteDifferences(item, command, input)
	if c.kind == System && isProgram(user) {
		c.Lose(item, c.at, "%s is in the user's column, and looks like a program: check os_user and the command", user)
	}
	if c.mail != nil {
		c.mail.jobs = append(c.mail.jobs, job.Name)
	} else {
		c.Remark(c.at, "cron mailed the output to the crontab's owner; "+
			"here it is in the run's log, and a tejun_notification can tell of failures")
	}

	if len(extra) > 0 {
		c.Lose(item, c.at, "the job has no trigger for %q: it has more time fields than cron's five, and schedulers "+
			"differ on which are the seconds and the year, and on the numbers of weekdays", l.schedule+" "+strings.Join(extra, " "))
		return
	}

	trigger := &spec.Trigger{Runnable: spec.Runnable{Job: job.Name}, TimeZone: c.zone, Misfire: "skip", Overlap: "allow"}
	if description != job.Description {
		trigger.Description = description
	}
	if strings.Contains(options, "s") {
		trigger.Overlap = "skip"
	}
	c.addTrigger(item, trigger, l.schedule)
}

// addJob finds or makes the job: entries that do the same at different times share one.
func (c *converter) addJob(user, script, input, description string) *draft.Item {
	name := programOf(script)
	if draft.NeedsDigest(name) {
		description = cmp.Or(description, name)
		c.Remark(c.at, "a name has only ASCII letters, so a code stands for the rest of %s", name)
	}
	env := maps.Clone(c.env)
	account, _, _ := strings.Cut(user, ":")
	if account != "" {
		env["LOGNAME"] = draft.Literal(account)
	} else if strings.Contains(script, "LOGNAME") {
		script = "export LOGNAME=\"$USER\"\n" + script
	}
	script = "cd \"$HOME\"\n" + script + "\n" // where cron starts a command
	key := fmt.Sprintf("%q %q %q %q", user, script, input, env)
	if c.jobs[key] == nil {
		c.jobs[key] = c.Add(c.at, spec.Jobs, c.prefixed(name), &spec.Job{
			Meta: spec.Meta{Description: description},
			Task: spec.Task{Shell: &spec.Shell{
				Script: script, Interpreter: []string{cmp.Or(env["SHELL"], "/bin/sh")},
				Process: spec.Process{Env: env, Stdin: draft.Literal(input)},
			}},
			TaskOptions: spec.TaskOptions{Target: c.Target, OSUser: draft.Literal(account)},
		})
	}
	switch {
	case account != user:
		c.Lose(c.jobs[key], c.at, "the group in %s is left out: the job has the user's own groups", user)
	case user == "":
		c.Remark(c.at, "the job runs as the agent's task user; --os-user names the crontab's owner")
	default:
		c.RemarkOnUser(c.at, user)
	}
	return c.jobs[key]
}

func (c *converter) noteDifferences(job *draft.Item, command, input string) {
	if input != "" {
		c.Remark(c.at, `as in cron, the text after the first %% is standard input; `+
			`if it was meant for the command, the crontab needed \%%`)
	}
	if strings.Contains(commandPart.FindString(command), `\\`) {
		c.Remark(c.at, `\\ became \, as in Debian's cron; some other crons keep both`)
	}
	if !norm.NFC.IsNormalString(command) {
		c.Lose(job, c.at, "Terraform composes the command's accents (Unicode NFC), which may change a file's name")
	}
}

// prefixed keeps the names from several hosts' crontabs apart.
func (c *converter) prefixed(name string) string {
	if c.Target != "" {
		return c.Target + "-" + name
	}
	return name
}
