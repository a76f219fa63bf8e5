package crontab

import (
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Each job has a copy of the environment, so its size multiplies that of the result.
const mostSettings = 1000

// set applies a setting to the entries that follow it.
func (c *converter) set(name, value string) {
	switch name {
	case "LOGNAME":
		c.Remark(c.at, "LOGNAME is left out: cron does not let a crontab set it")
		return
	case "MAILTO":
		c.startMailing(value)
	case "CRON_TZ":
		c.setZone(value)
	case "TZ":
		c.Remark(c.at, "TZ reaches the command and, as in cron, does not move the schedule")
	case "MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING":
		c.lose("%s does not change Tejun's mail", name)
	case "RANDOM_DELAY":
		c.lose("RANDOM_DELAY has no counterpart: jobs start on time")
	}
	if strings.TrimRight(value, " \t") != value {
		c.Remark(c.at, "%s keeps the blanks at its end, as crontab(5) says; Debian's cron drops them", name)
	}
	switch fault := draft.VariableFault(name); {
	case fault != "":
		c.lose("the variable %s is left out: %s", name, fault)
	case len(c.env) >= mostSettings:
		c.lose("variables past the first %d are left out", mostSettings)
	default:
		c.FlagSecretVariable(c.Comment(), c.at, name, value)
		c.env[name] = draft.Literal(value)
	}
}

func (c *converter) setZone(zone string) {
	c.zone = c.TimeZone
	if zone == "" {
		return
	}
	if _, err := schedule.Zone(zone); err != nil {
		c.lose("CRON_TZ is not used, so the entries below have the host's zone: %v", err)
		return
	}
	c.zone = zone
	c.Remark(c.at, "CRON_TZ is the zone of the entries below, as in cronie; Debian's cron ignores it")
}

// A mailing is a MAILTO, and the jobs that it has applied to.
type mailing struct {
	at   draft.Place
	to   []string
	jobs []string
}

func (c *converter) startMailing(recipients string) {
	c.endMailing()
	c.mail = &mailing{at: c.at}
	for to := range strings.FieldsFuncSeq(recipients, func(r rune) bool { return r == ',' || r == ' ' }) {
		if draft.IsAddress(to) {
			c.mail.to = append(c.mail.to, to)
		} else {
			c.lose("MAILTO: %q is no full address, so it gets no mail; add a tejun_notification", to)
		}
	}
}

func (c *converter) endMailing() {
	if c.mail == nil || len(c.mail.to) == 0 || len(c.mail.jobs) == 0 {
		return
	}
	notification := draft.MailTo(c.mail.to...)
	seen := map[string]bool{}
	for _, job := range c.mail.jobs {
		if !seen[job] {
			seen[job] = true
			notification.On = append(notification.On, spec.Ref{Kind: spec.Jobs, Name: job}.String())
		}
	}
	mailbox, _, _ := strings.Cut(c.mail.to[0], "@")
	c.Add(c.mail.at, spec.Notifications, c.prefixed("mail-"+mailbox), notification)
	c.Remark(c.mail.at, "MAILTO is mailed when a job fails, not whenever it prints; what it prints is in the run's log")
}
