# An ETL across two applications: the sales system's agents extract, and the warehouse's load. The
# file moves between them through Tejun, so the two need no shared disk and no open port.
# Here the agent local serves both.
#
# $ tejun run nightly-etl --business-date 2027-03-31
# $ test "$(cat work/warehouse/total-20270331)" = 60

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

locals {
  dirs = { for name in ["sales", "warehouse"] : name => "${abspath(path.module)}/work/${name}" }
}

resource "tejun_application" "side" {
  for_each = local.dirs
  name     = each.key
  agents   = ["local"]
}

resource "tejun_target" "side" {
  for_each = local.dirs
  name     = "${each.key}-host"
  agent    = "local"
}

resource "tejun_job" "extract" {
  name = "extract-orders"

  shell {
    env    = { DIR = local.dirs.sales }
    script = <<-EOT
      mkdir -p "$DIR"
      printf 'a,10\nb,20\nc,30\n' > "$DIR/orders-$TEJUN_BUSINESS_DATE.csv"
      echo "output=$DIR/orders-$TEJUN_BUSINESS_DATE.csv" >> "$TEJUN_OUTPUT"
    EOT
  }
}

resource "tejun_job" "prepare" {
  name = "prepare-warehouse"

  command {
    program = "mkdir"
    args    = ["-p", local.dirs.warehouse]
  }
}

resource "tejun_job" "move" {
  name    = "move-orders"
  retries = 2

  transfer_file {
    from {
      target = tejun_target.side["sales"].name
      path   = "%job_input_list%[1]"
    }
    to {
      target = tejun_target.side["warehouse"].name
      path   = "${local.dirs.warehouse}/orders.csv"
    }
  }
}

resource "tejun_job" "load" {
  name = "load-orders"

  shell {
    directory = local.dirs.warehouse
    env       = { TOTAL = "total-%job_business_day%" }
    script    = "awk -F, '{ sum += $2 } END { print sum }' orders.csv > \"$TOTAL\""
  }
}

resource "tejun_job_set" "etl" {
  name        = "nightly-etl"
  mode        = "graph"
  application = tejun_application.side["sales"].name

  step {
    id  = "extract"
    job = tejun_job.extract.name
  }
  step {
    id                    = "prepare"
    job                   = tejun_job.prepare.name
    effective_application = tejun_application.side["warehouse"].name
  }
  step {
    id    = "move"
    job   = tejun_job.move.name
    after = ["extract", "prepare"]
  }
  step {
    id                    = "load"
    job                   = tejun_job.load.name
    after                 = ["move"]
    effective_application = tejun_application.side["warehouse"].name
  }
}
