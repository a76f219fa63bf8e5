# Closes the books at 22:00 Tokyo time on the last business day of each month, and sends the
# statements once that has succeeded. It needs only a shell. With `tejun dev` running, apply it, then:
#
# $ tejun next month-end-close --count 12
#
# Rather than wait for the end of the month, close two that are past. They run one after the other,
# each for its own business date: 2025-11-28, a Friday, and 2025-12-30, before the new year's closure.
#
# $ tejun backfill month-end-close --from 2025-11-01 --to 2025-12-31
# $ until [ -e work/2025-12-30/statements.txt ]; do sleep 1; done
# $ cat work/2025-11-28/statements.txt
# $ tejun firings month-end-close

terraform {
  required_version = ">= 1.11"
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

variable "slack_url" {
  description = "A Slack incoming webhook to tell of trouble. With none, only e-mail is sent."
  type        = string
  default     = null
  sensitive   = true
}

locals {
  env = { BOOKS = "${abspath(path.module)}/work/%job_business_date%" }
}

resource "tejun_calendar" "tokyo" {
  name     = "tokyo"
  holidays = "JP"

  # The banks' closure over the new year, and the company's own days off, kept in a spreadsheet.
  closed_dates = concat(
    ["12-31", "01-02", "01-03"],
    keys(provider::tejun::holiday_dates(file("${path.module}/days-off.csv"))),
  )
}

resource "tejun_job" "post" {
  name     = "post-ledger"
  category = "finance/month-end"
  retries  = 2

  parameter {
    name     = "ledger"
    allowed  = ["sales", "purchases"]
    required = true
  }

  shell {
    env    = local.env
    script = <<-EOT
      mkdir -p "$BOOKS"
      printf '%s,debit,1200\n%s,credit,1200\n' "$PARAM_LEDGER" "$PARAM_LEDGER" > "$BOOKS/$PARAM_LEDGER.csv"
    EOT
  }
}

resource "tejun_job" "balance" {
  name     = "trial-balance"
  category = "finance/month-end"

  shell {
    env    = local.env
    script = <<-EOT
      out_by=$(awk -F, '{ sum += $2 == "debit" ? $3 : -$3 } END { print sum }' "$BOOKS"/*.csv)
      echo "message=debits less credits: $out_by" >> "$TEJUN_OUTPUT"
      [ "$out_by" -eq 0 ]
    EOT
  }
}

resource "tejun_job_set" "close" {
  name          = "month-end-close"
  display_names = { ja = "月次締め" }
  category      = "finance/month-end"
  mode          = "graph"
  overdue_after = "4h" # due at 22:00, so someone is told if it has not ended by 02:00

  step {
    id     = "sales"
    job    = tejun_job.post.name
    values = { ledger = "sales" }
  }
  step {
    id     = "purchases"
    job    = tejun_job.post.name
    values = { ledger = "purchases" }
  }
  step {
    id    = "balance"
    job   = tejun_job.balance.name
    after = ["sales", "purchases"]
  }
}

resource "tejun_trigger" "close" {
  name      = "month-end-close"
  category  = "finance/month-end"
  job_set   = tejun_job_set.close.name
  calendar  = tejun_calendar.tokyo.name
  time_zone = "Asia/Tokyo"

  # No month is left out after an outage, and none is closed on top of one that failed.
  misfire       = "run_all"
  after_failure = "hold"

  business_day {
    times         = ["22:00"]
    days_of_month = [-1]
  }
}

resource "tejun_job" "statements" {
  name     = "send-statements"
  category = "finance/month-end"

  shell {
    env    = local.env
    script = <<-EOT
      echo "Statements as of $TEJUN_BUSINESS_DATE" > "$BOOKS/statements.txt"
    EOT
  }
}

# Its run has the business date of the close that it follows, even past midnight.
resource "tejun_trigger" "statements" {
  name     = "send-statements"
  category = "finance/month-end"
  job      = tejun_job.statements.name

  after {
    job_set = tejun_job_set.close.name
  }
}

# The server needs --smtp-url for this one.
resource "tejun_notification" "mail" {
  name   = "month-end-mail"
  events = ["failed", "overdue", "misfire", "skipped"]
  on     = ["category/finance/month-end"]

  email {
    to = ["accounting@example.com"]
  }
}

resource "tejun_notification" "slack" {
  count  = nonsensitive(var.slack_url != null) ? 1 : 0
  name   = "month-end-slack"
  events = ["failed", "overdue"]
  on     = ["category/finance/month-end"]

  webhook {
    url_wo  = var.slack_url
    version = 1
    format  = "slack"
  }
}
