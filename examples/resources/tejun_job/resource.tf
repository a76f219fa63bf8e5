resource "tejun_job" "extract" {
  name        = "extract"
  category    = "finance/month-end"
  application = tejun_application.finance.name
  retries     = 2
  retry_delay = "5m"

  parameter {
    name    = "region"
    allowed = ["east", "west"]
    default = "east"
  }
  command {
    program       = "/opt/etl/extract"
    args          = ["--region=%region%", "%job_business_date%"]
    warning_codes = [4]
  }
}

# A job whose body is a stepset.
resource "tejun_job" "post" {
  name        = "post"
  category    = "finance/month-end"
  application = tejun_application.finance.name
  stepset     = tejun_stepset.post.name

  lock {
    type = "global"
    name = "ledger"
  }
}
