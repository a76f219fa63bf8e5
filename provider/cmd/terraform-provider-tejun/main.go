// Terraform-provider-tejun is the plugin that Terraform and OpenTofu run.
package main

import (
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/tejun-scheduler/tejun/provider"
)

var version = "dev" // set by the linker

func main() {
	debug := flag.Bool("debug", false, "wait for Terraform to attach, so that a debugger can run the provider")
	flag.Parse()
	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	if err := tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.New(version) }, options...); err != nil {
		log.Fatal(err)
	}
}
