// Tejun is the scheduler's server, its agent and its command line.
package main

import (
	"os"

	"github.com/tejun-scheduler/tejun/internal/cli"
)

var version = "dev" // set by the linker

func main() { os.Exit(cli.Main(version)) }
