# Patches a fleet with one job. For each host it looks up the host's home directory and credential,
# copies the patch there, runs it, and checks the result, two hosts at a time. The script prints its
# password, and the log shows ***.
#
# Here every host is a directory, served by the agent local. In production each has its own agent,
# os_user is "oracle", and -var dsn=... has the last step check the result in SQL.
#
# $ run=$(tejun run patch-fleet patch=37 --detach)
# $ tejun show $run --follow
# $ tejun logs $run db2/apply | grep -F 'signing in as dba with ***'
# $ test "$(cat work/db3/level)" = 37

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

variable "password" {
  ephemeral = true
  default   = "change-me-before-use"
}

variable "os_user" {
  type    = string
  default = null
}

variable "dsn" {
  description = "A PostgreSQL database with a table patches (host, level)."
  default     = ""
}

locals {
  hosts = { for n in [1, 2, 3] : "db${n}" => "${abspath(path.module)}/work/db${n}" }
}

resource "tejun_target" "host" {
  for_each   = local.hosts
  name       = each.key
  type       = "database"
  agent      = "local"
  properties = { home = each.value }
}

resource "tejun_credential" "dba" {
  for_each          = tejun_target.host
  name              = "dba-${each.key}"
  set               = "dba"
  target            = each.value.name
  values            = { user = "dba" }
  values_wo         = { password = var.password }
  values_wo_version = 1
}

resource "tejun_connection" "inventory" {
  count          = var.dsn == "" ? 0 : 1
  name           = "inventory"
  driver         = "postgres"
  dsn_wo         = var.dsn
  dsn_wo_version = 1
}

resource "tejun_job" "patch" {
  name            = "patch-fleet"
  stepset         = tejun_stepset.patch.name
  targets         = [for host in tejun_target.host : host.name]
  target_types    = ["database"]
  target_mode     = "each"
  max_parallel    = 2
  halt_on_failure = true
  agent_timeout   = "30m"
  depends_on      = [tejun_credential.dba]

  parameter {
    name     = "patch"
    type     = "number"
    required = true
  }
  parameter {
    name      = "home"
    read_only = true
  }
  parameter {
    name      = "user"
    read_only = true
  }
  parameter {
    name      = "password"
    secret    = true
    read_only = true
  }
  parameter_source {
    properties {
      keys = { home = "home" }
    }
  }
  parameter_source {
    credential {
      set  = "dba"
      keys = { user = "user", password = "password" }
    }
  }
  lock {
    type = "target_exclusive"
  }
}

resource "tejun_stepset" "patch" {
  name = "patch-host"
  type = "serial"

  step {
    id      = "prepare"
    os_user = var.os_user
    command {
      program = "mkdir"
      args    = ["-p", "%home%"]
    }
  }
  step {
    id      = "copy"
    os_user = var.os_user
    put_file {
      path    = "%home%/patch.sh"
      mode    = "0750"
      content = <<-EOT
        #!/bin/sh -e
        echo "signing in as $PARAM_USER with $PASSWORD"
        echo "$PARAM_PATCH" > level
      EOT
    }
  }
  step {
    id      = "apply"
    os_user = var.os_user
    command {
      program   = "%home%/patch.sh"
      directory = "%home%"
      env       = { PASSWORD = "%password%" }
    }
  }

  dynamic "step" {
    for_each = tejun_connection.inventory
    content {
      id = "check"
      sql {
        connection = step.value.name
        statement  = "SELECT 1 / count(*) FROM patches WHERE host = $1 AND level = $2"
        args       = ["%job_target_names%[1]", "%patch%"]
      }
    }
  }
}
