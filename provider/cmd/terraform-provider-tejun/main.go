// Terraform-provider-tejun is the plugin that Terraform and OpenTofu run.
package main

import (
	"flag"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tejun-scheduler/tejun/provider"
)

var version = "dev" // set by the linker

func main() {
	debug := flag.Bool("debug", false, "wait for Terraform to attach, so that a debugger can run the provider")
	flag.Parse()
	silenceUnreadLogs()
	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	newServer := func() tfprotov6.ProviderServer { return provider.New(version) }
	if err := tf6server.Serve(provider.Address, newServer, options...); err != nil {
		log.Fatal(err)
	}
}

// silenceUnreadLogs stops the plugin libraries from tracing every call, only for Terraform to parse
// the lines and drop them.
func silenceUnreadLogs() {
	if !slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }) {
		for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(variable, "off")
		}
	}
}
