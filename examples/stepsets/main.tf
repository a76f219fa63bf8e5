# One job whose body is a stepset: it finds some files, packs each in the way that a parameter
# chooses, two at a time, and then submits a subrequest for each archive.
#
# $ tejun run archive-logs
# $ tejun run archive-logs method=copy
# $ test -f work/app-1.log.gz && test -f work/app-3.log.copy

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

locals {
  work = "${abspath(path.module)}/work"
}

resource "tejun_job" "archive" {
  name    = "archive-logs"
  stepset = tejun_stepset.main.name

  parameter {
    name    = "method"
    allowed = ["gzip", "copy"]
    default = "gzip"
  }
  parameter {
    name        = "logs"
    type        = "list"
    description = "Set by the step find."
  }
}

resource "tejun_stepset" "main" {
  name = "archive-logs"
  type = "serial"

  step {
    id = "find"
    shell {
      env    = { WORK = local.work }
      script = <<-EOT
        mkdir -p "$WORK"
        for n in 1 2 3; do
          date > "$WORK/app-$n.log"
          echo "set.logs=$WORK/app-$n.log" >> "$TEJUN_OUTPUT"
        done
      EOT
    }
  }
  step {
    id      = "pack"
    stepset = tejun_stepset.each_log.name
  }
  step {
    id         = "complain"
    failure_of = "pack"
    shell {
      script = "echo 'message=some logs were not packed' >> \"$TEJUN_OUTPUT\"; exit 1"
    }
  }
  step {
    id          = "measure"
    success_of  = "pack"
    subrequests = [tejun_job.measure.name]
    shell {
      script = <<-EOT
        echo "$PARAM_LOGS" | while read -r log; do
          printf 'submit={"job": "measure-log", "values": {"log": "%s"}}\n' "$log" >> "$TEJUN_OUTPUT"
        done
      EOT
    }
  }
}

resource "tejun_stepset" "each_log" {
  name         = "each-log"
  type         = "iterative_parallel"
  iterate_over = "logs"
  max_parallel = 2

  step {
    id      = "by-method"
    stepset = tejun_stepset.by_method.name
  }
}

resource "tejun_stepset" "by_method" {
  name      = "by-method"
  type      = "switch"
  switch_on = "method"

  step {
    id   = "gzip"
    case = "gzip"
    command {
      program = "gzip"
      args    = ["-kf", "%job_iterate_value%"]
    }
  }
  step {
    id   = "copy"
    case = "copy"
    command {
      program = "cp"
      args    = ["%job_iterate_value%", "%job_iterate_value%.copy"]
    }
  }
}

resource "tejun_job" "measure" {
  name = "measure-log"

  parameter {
    name     = "log"
    required = true
  }
  shell {
    script = "echo \"output=$(wc -c < \"$PARAM_LOG\") bytes\" >> \"$TEJUN_OUTPUT\""
  }
}
