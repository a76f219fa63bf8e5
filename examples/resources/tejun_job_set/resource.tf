resource "tejun_job_set" "close" {
  name          = "month-end-close"
  category      = "finance/month-end"
  application   = tejun_application.finance.name
  mode          = "graph"
  overdue_after = "4h"

  dynamic "step" {
    for_each = ["east", "west"]
    content {
      id     = "extract-${step.value}"
      job    = tejun_job.extract.name
      values = { region = step.value }
    }
  }
  step {
    id    = "post"
    job   = tejun_job.post.name
    after = ["extract-east", "extract-west"]
  }
}
