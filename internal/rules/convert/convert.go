// Package convert turns other schedulers' files into Terraform configuration.
package convert

import (
	"fmt"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/autosys"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/controlm"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/crontab"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/jobtype"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/jp1"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/writer"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// MaxFileSize is the most bytes of one file.
const MaxFileSize = 64 << 20

// A File is a crontab, XML that holds job types, or an export of AutoSys, Control-M or JP1/AJS.
type File struct {
	Name string
	Data []byte
}

// Convert drafts the definitions of all the files together, so that one may refer to what another has.
// A file that cannot be read is an error; a part of one that cannot be carried over is a note.
func Convert(files []File, kind crontab.Kind, options draft.Options) (*draft.Draft, error) {
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	d := draft.New(options)
	library, estate := jobtype.NewLibrary(d), model.New(d)
	jil, folders, units := autosys.NewReader(estate), controlm.NewReader(estate), jp1.NewReader(estate)
	exports := false
	for _, file := range files {
		if len(file.Data) > MaxFileSize {
			return nil, fmt.Errorf("%s is over the limit of %d MiB", file.Name, MaxFileSize>>20)
		}
		s, err := decode(file)
		if err != nil {
			return nil, err
		}
		switch s.format {
		case crontabFormat:
			err = crontab.Convert(d, file.Name, s.text, kind)
		case jobTypeFormat:
			err = library.Read(file.Name, s.text, s.hadBOM)
		case autosysFormat:
			err = jil.Read(file.Name, s.text)
		case controlMXMLFormat:
			err = folders.ReadXML(file.Name, s.text, s.hadBOM)
		case controlMJSONFormat:
			err = folders.ReadJSON(file.Name, s.text)
		case jp1Format:
			err = units.Read(file.Name, s.text)
		}
		if err != nil {
			return nil, err
		}
		exports = exports || s.format != crontabFormat && s.format != jobTypeFormat
	}
	library.Convert()
	if exports {
		jil.Finish()
		folders.Finish()
		units.Finish()
		writer.Write(estate)
	}

	for _, item := range d.Items {
		if item.Definition == nil {
			continue
		}
		for _, fault := range draft.Faults(item.Kind, item.Definition) {
			d.Lose(item, item.Place, "the %s %s will not validate: %v", item.Kind.Noun(), item.Definition.Metadata().Name, fault)
		}
	}
	return d, nil
}

// checkOptions has the validator judge each option where it will stand.
func checkOptions(options draft.Options) error {
	if clock, valid := model.ParseClock(options.NewDay); options.NewDay != "" && (!valid || clock >= model.Day) {
		return fmt.Errorf("the time of New Day, %q, is not one such as 07:00", options.NewDay)
	}
	meta := spec.Meta{Name: "option"}
	job := &spec.Job{
		Meta: meta, Task: spec.Task{SQL: &spec.SQL{Connection: options.Connection, Statement: "-"}},
		TaskOptions: spec.TaskOptions{Target: draft.Literal(options.Target)},
	}
	trigger := &spec.Trigger{Meta: meta, Runnable: spec.Runnable{Job: meta.Name}, Cron: "@daily", TimeZone: options.TimeZone}
	faults := append(draft.Faults(spec.Jobs, job), draft.Faults(spec.Triggers, trigger)...)
	faults = append(faults, draft.Faults(spec.Connections, &spec.Connection{Meta: meta, Driver: options.Driver})...)
	if len(faults) > 0 {
		return faults[0]
	}
	return nil
}
