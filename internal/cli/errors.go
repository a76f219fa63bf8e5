package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// explain words an error for the command line: a line for each fault, with the remedy if that lies in the flags.
func (a *app) explain(cmd *cobra.Command, err error) (lines []string) {
	text := err.Error()
	if problem, is := errors.AsType[*wire.Problem](err); is && len(problem.Errors) > 0 && text == problem.Error() {
		for _, fault := range problem.Errors {
			lines = append(lines, asTyped(cmd, fault).Error())
		}
		return lines
	}
	switch fault, isFault := errors.AsType[spec.Fault](err); {
	case isFault && text == fault.Error():
		text = asTyped(cmd, fault).Error()
	case client.Status(err) == http.StatusUnauthorized && a.remote.config.Token == "" && a.remote.tokenFile == "":
		text = "no token is given: set TEJUN_TOKEN"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		text += ": name its CA with --ca-file"
	case errors.As(err, new(tls.RecordHeaderError)):
		text += ": the server may speak plain HTTP"
	}
	return []string{text}
}

// The flags that are not named as the attribute that they set.
var flagOfAttribute = map[string]string{"targets": "target", "input_list": "input-item", "sql": "connection"}

// asTyped moves a fault from an attribute of the API to the flag or the parameter that set it.
func asTyped(cmd *cobra.Command, fault spec.Fault) spec.Fault {
	attribute := spec.FirstAttribute(fault.Location)
	flag := strings.ReplaceAll(cmp.Or(flagOfAttribute[attribute], attribute), "_", "-")
	if cmd.Flags().Changed(flag) {
		fault.Location = "--" + flag
	} else if attribute == "values" || attribute == "list_values" {
		_, fault.Location, _ = strings.Cut(fault.Location, ".")
		if strings.HasPrefix(fault.Message, fault.Location+" ") {
			fault.Location = ""
		}
	}
	return fault
}

func oneLine(text string) string {
	var parts []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}
