# Fetches a day's sales, checksums and compresses them in parallel, verifies the archive and
# publishes it in work/outbox. It needs only a shell. With `tejun dev` running, apply it, then:
#
# $ tejun run sales-report rows=1000
# $ gzip -t work/outbox/sales-*.csv.gz
#
# To see a failure, take the outbox away. The handler removes the archive, and the restart makes
# it again without fetching again:
#
# $ rm -r work/outbox && touch work/outbox
# $ run=$(tejun run sales-report rows=1000 --detach)
# $ ! tejun show $run --follow
# $ rm work/outbox
# $ tejun restart $run

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

# It reads TEJUN_URL and TEJUN_TOKEN.
provider "tejun" {}

locals {
  # In an attribute, %job_business_date% is replaced when the task starts. A script is left as it is.
  env = {
    CSV    = "${abspath(path.module)}/work/sales-%job_business_date%.csv"
    OUTBOX = "${abspath(path.module)}/work/outbox"
  }
}

resource "tejun_job" "fetch" {
  name        = "fetch-sales"
  description = "Stands in for a download: it makes the rows up."
  retries     = 2

  parameter {
    name    = "rows"
    type    = "number"
    default = "500000"
  }

  shell {
    env    = local.env
    script = <<-EOT
      mkdir -p "$(dirname "$CSV")"
      awk -v rows="$PARAM_ROWS" 'BEGIN {
        for (i = 1; i <= rows; i++) printf "%d,shop-%d,%.2f\n", i, i % 40, rand() * 100
      }' > "$CSV"
      echo "message=$PARAM_ROWS rows" >> "$TEJUN_OUTPUT"
    EOT
  }
}

resource "tejun_job" "checksum" {
  name = "checksum-sales"

  shell {
    env    = local.env
    script = <<-EOT
      cksum < "$CSV" > "$CSV.cksum"
      echo "output=$CSV.cksum" >> "$TEJUN_OUTPUT"
    EOT
  }
}

resource "tejun_job" "compress" {
  name = "compress-sales"

  shell {
    env    = local.env
    script = <<-EOT
      gzip < "$CSV" > "$CSV.gz"
      echo "output=$CSV.gz" >> "$TEJUN_OUTPUT"
      echo "message=$(($(wc -c < "$CSV.gz") / 1024)) KiB" >> "$TEJUN_OUTPUT"
    EOT
  }
}

# A step's input list is the output list of the step before: here, the two files.
resource "tejun_job" "verify" {
  name = "verify-sales"

  shell {
    script = <<-EOT
      IFS=';'
      set -- $TEJUN_INPUT_LIST
      gzip -d < "$2" | cksum | cmp - "$1"
      printf 'output=%s\n' "$@" >> "$TEJUN_OUTPUT"
    EOT
  }
}

resource "tejun_job" "publish" {
  name = "publish-sales"

  shell {
    env    = local.env
    script = <<-EOT
      mkdir -p "$OUTBOX"
      IFS=';'
      for file in $TEJUN_INPUT_LIST; do
        mv "$file" "$OUTBOX/"
        echo "output=$OUTBOX/$(basename "$file")" >> "$TEJUN_OUTPUT"
      done
    EOT
  }
}

resource "tejun_job" "discard" {
  name = "discard-sales"

  command {
    program = "rm"
    args    = ["-f", "${local.env.CSV}.cksum", "${local.env.CSV}.gz"]
  }
}

resource "tejun_job_set" "package" {
  name = "package-sales"
  mode = "parallel"

  step {
    id  = "checksum"
    job = tejun_job.checksum.name
  }
  step {
    id  = "compress"
    job = tejun_job.compress.name
  }
}

resource "tejun_job_set" "report" {
  name        = "sales-report"
  description = "Packages a day's sales, and publishes them."
  mode        = "serial"

  step {
    id  = "fetch"
    job = tejun_job.fetch.name
  }
  step {
    id       = "package"
    job_set  = tejun_job_set.package.name
    on_error = "discard"
  }
  step {
    id       = "verify"
    job      = tejun_job.verify.name
    on_error = "discard"
  }
  step {
    id       = "publish"
    job      = tejun_job.publish.name
    on_error = "discard"
  }
  step {
    id      = "discard"
    job     = tejun_job.discard.name
    handler = true
    undoes  = ["package", "verify"]
  }
}
