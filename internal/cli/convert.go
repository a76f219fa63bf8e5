package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/internal/rules/convert"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/controlm"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/crontab"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register(groupCode, convertCommand) }

func convertCommand(a *app) *cobra.Command {
	var (
		options                    draft.Options
		kind, bundleName           string
		bundle, noProvider, strict bool
	)
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Write Terraform from other schedulers' definitions",
		Long: "Write Terraform from AutoSys JIL and calendars, Control-M XML or JSON, JP1/AJS unit definitions, crontabs\n" +
			"or Enterprise Manager job-type XML. It tells them apart itself. The file - is standard input.\n" +
			"Triggers are written disabled. What differs or could not be carried over is listed by line on standard error.",
		Example: "  tejun convert jobs.jil calendars.txt --bundle --time-zone America/New_York > estate.tf\n" +
			"  crontab -l | tejun convert - --time-zone Asia/Tokyo --target web1 --os-user deploy > web1.tf\n" +
			"  tejun convert jobtypes/*.xml > jobs.tf",
		Args: argsBetween(1, -1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.TimeZone, "time-zone", "",
		"the `zone` of the host that the scheduler ran on (default: a Terraform variable)")
	flags.StringVar(&options.Target, "target", "", "the `target` that the jobs run on, in place of any hosts that the files name")
	flags.StringVar(&options.OSUser, "os-user", "", "the `user` to run as, where the file names none")
	flags.StringVar(&options.NewDay, "new-day", "",
		"the `time` at which Control-M's order date turns (default: "+controlm.DefaultNewDay+")")
	flags.StringVar(&kind, "crontab", "",
		"the `kind` of crontab, where that is not plain: user, or system, which has a column for the user")
	flags.StringVar(&options.Connection, "connection", "repository", "the `connection` for a job type's SQL")
	flags.StringVar(&options.Driver, "driver", "oracle",
		"that connection's `driver`, which decides the bind marks: oracle, postgres or mysql")
	flags.BoolVar(&bundle, "bundle", false, "write one tejun_bundle, which plans and applies far sooner than many resources")
	flags.StringVar(&bundleName, "bundle-name", "", "that bundle's `name` (default: the first file's)")
	flags.BoolVar(&noProvider, "no-provider", false, "leave out required_providers, for a directory that has it")
	flags.BoolVar(&strict, "strict", false, "exit with 1 if anything could not be carried over")
	a.jsonFlag(cmd)
	completeFlag(cmd, "crontab", choices(crontab.User, crontab.System))
	completeFlag(cmd, "driver", choices("oracle", "postgres", "mysql"))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if kind := crontab.Kind(kind); kind != "" && kind != crontab.User && kind != crontab.System {
			return errors.New("--crontab is user or system")
		}
		files := make([]convert.File, len(args))
		for i, name := range args {
			if files[i], err = readToConvert(name, cmd.InOrStdin()); err != nil {
				return err
			}
		}
		options.Today = schedule.DateOf(time.Now())
		result, err := convert.Convert(files, crontab.Kind(kind), options)
		if err != nil {
			return err
		}
		if bundle || bundleName != "" {
			first := filepath.Base(files[0].Name)
			name := cmp.Or(bundleName, strings.TrimSuffix(first, filepath.Ext(first)))
			return a.printDraft(result.Bundle(name, !noProvider), result, strict)
		}
		return a.printDraft(result.HCL(!noProvider), result, strict)
	}
	return cmd
}

func readToConvert(name string, input io.Reader) (convert.File, error) {
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return convert.File{}, err
		}
		defer file.Close()
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, convert.MaxFileSize+1))
	return convert.File{Name: name, Data: data}, err
}

func (a *app) printDraft(hcl []byte, result *draft.Draft, strict bool) (err error) {
	notes := append([]*draft.Note{}, result.Notes()...)
	if a.json {
		err = a.out.printJSON(struct {
			HCL     string         `json:"hcl"`
			Notes   []*draft.Note  `json:"notes"`
			Summary *draft.Summary `json:"summary,omitempty"`
		}{string(hcl), notes, result.Summary})
	} else {
		_, err = a.out.Write(hcl)
	}
	lost := 0
	for _, note := range notes {
		label := a.err.paint(faint, "note:")
		if note.Lost {
			label = a.err.paint(yellow, "to do:")
			lost++
		}
		if !a.json {
			a.err.printf("%s: %s %s\n", wire.Visible(note.Where()), label, wire.Visible(note.Message))
		}
	}
	if result.Summary != nil && !a.json {
		a.err.printf("Jobs: %s.\nDependencies: %s.\n", result.Summary.Jobs, result.Summary.Dependencies)
	}
	if err == nil && strict && lost > 0 {
		return fmt.Errorf("%s could not be carried over", counted(lost, "thing"))
	}
	return err
}
