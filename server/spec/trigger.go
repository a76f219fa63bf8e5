package spec

import "slices"

// A Trigger submits a job or a job set. It has one schedule or event.
type Trigger struct {
	Meta
	Runnable
	Inputs
	RunAs string `json:"run_as,omitempty" ref:"users" doc:"The user who submits. Default: whoever created the trigger."`

	Cron        string          `json:"cron,omitempty" doc:"A five-field cron expression."`
	Datetime    *Datetime       `json:"datetime,omitempty" doc:"Fires when all the lists that are given match."`
	Repeat      *Repeat         `json:"repeat,omitempty" doc:"Fires at a fixed interval, from start_at or the trigger's creation."`
	BusinessDay *BusinessDay    `json:"business_day,omitempty" doc:"Fires on open days of the calendar."`
	After       *After          `json:"after,omitempty" doc:"Fires when a run of another job or job set ends."`
	File        *FileEvent      `json:"file,omitempty" doc:"Fires once for each new or changed file, whose path is the input list."`
	Webhook     *WebhookTrigger `json:"webhook,omitempty" doc:"Fires on POST /v1/triggers/{name}/fire."`

	TimeZone           string  `json:"time_zone,omitempty" doc:"An IANA name, such as Asia/Tokyo. Required with cron, datetime and business_day."`
	StartAt            Instant `json:"start_at,omitempty" doc:"It fires no earlier (RFC 3339)."`
	EndAt              Instant `json:"end_at,omitempty" doc:"It fires no later (RFC 3339)."`
	Enabled            *bool   `json:"enabled,omitempty" doc:"Default: true. Times that pass while it is disabled are not made up."`
	Calendar           string  `json:"calendar,omitempty" ref:"calendars" doc:"Which days are open."`
	OnClosedDay        string  `json:"on_closed_day,omitempty" enum:"skip,previous,next" doc:"Drop a time on a closed day (default), or move it to the previous or next open day."`
	BusinessDateOffset int     `json:"business_date_offset,omitempty" minimum:"-366" maximum:"366" doc:"Open days added to the business date: -1 for a job that closes yesterday."`
	Misfire            string  `json:"misfire,omitempty" enum:"run_once,run_all,skip" doc:"For times over a minute late: run the latest (default), all in order, or none."`
	Overlap            string  `json:"overlap,omitempty" enum:"queue,allow,skip,replace" doc:"While its last run is unfinished. Default: queue, where one waits and further ones are skipped."`
	AfterFailure       string  `json:"after_failure,omitempty" enum:"run,hold" doc:"hold: while its last run has failed and no restart has succeeded, new runs wait on HOLD. Default: run."`
}

// Datetime is a schedule written as lists.
type Datetime struct {
	Years    []int    `json:"years,omitempty" minimum:"1970" maximum:"9999" doc:"Years."`
	Months   []int    `json:"months,omitempty" minimum:"1" maximum:"12" doc:"Months, 1-12."`
	Weekdays []string `json:"weekdays,omitempty" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"Days of the week."`
	Days     []int    `json:"days,omitempty" minimum:"-31" maximum:"31" doc:"Days of the month; -1 is the last."`
	Hours    []int    `json:"hours,omitempty" minimum:"0" maximum:"23" doc:"Required if years, months, weekdays or days is given."`
	Minutes  []int    `json:"minutes,omitempty" minimum:"0" maximum:"59" doc:"Required if hours is given."`
}

// Repeat is a schedule in real time.
type Repeat struct {
	Interval Duration `json:"interval,omitempty" doc:"1s or more. Required unless count is 1."`
	Count    int      `json:"count,omitempty" minimum:"1" doc:"How many times. Default: for ever."`
}

// BusinessDay is a schedule of open days.
type BusinessDay struct {
	Times       []string `json:"times" required:"true" doc:"Clock times such as 09:00, up to 47:59 for the next day's clock."`
	DaysOfMonth []int    `json:"days_of_month,omitempty" minimum:"-31" maximum:"31" doc:"The nth open days of the month; -1 is the last. Default: every open day."`
}

// After is the end of a run.
type After struct {
	Runnable
	States []State `json:"states,omitempty" enum:"SUCCEEDED,WARNING,ERROR,ABORTED,EXPIRED,CANCELLED,TERMINATED" doc:"The end states that fire. Default: SUCCEEDED."`
}

// FiresOn reports whether the end of a run in a state fires the trigger.
func (a *After) FiresOn(state State) bool {
	return slices.Contains(a.States, state) || len(a.States) == 0 && state == Succeeded
}

// FileEvent is the arrival of a file.
type FileEvent struct {
	Target    string   `json:"target" required:"true" ref:"targets" doc:"The target whose agent looks."`
	Pattern   string   `json:"pattern" required:"true" doc:"An absolute path, with * and ? as wildcards."`
	StableFor Duration `json:"stable_for,omitempty" doc:"How long a file must have been unchanged. Default: 2s."`
}

// WebhookTrigger is a call to the trigger's fire route.
type WebhookTrigger struct{}

// A Calendar says which days are open.
type Calendar struct {
	Meta
	Weekdays    []string `json:"weekdays,omitzero" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"The open days of the week; with [], only open_dates are open. Default: mon to fri."`
	Holidays    string   `json:"holidays,omitempty" doc:"A country code, such as JP or US, whose national holidays are closed."`
	ClosedDates []string `json:"closed_dates,omitempty" doc:"More closed days: 2027-03-01, or 12-31 for every year."`
	OpenDates   []string `json:"open_dates,omitempty" doc:"Days that are open whatever the rest says."`
	TimeZone    string   `json:"time_zone,omitempty" doc:"The zone of its days and of their times, such as Asia/Tokyo. Default: the trigger's, else the site's."`
	DayStartsAt string   `json:"day_starts_at,omitempty" doc:"The clock time at which a business day starts, such as 06:00. Earlier hours belong to the day before."`
}
