variable "slack_url" {
  type      = string
  ephemeral = true
}

resource "tejun_notification" "finance" {
  name   = "finance-alerts"
  events = ["failed", "overdue"]
  on     = ["category/finance"]

  webhook {
    format  = "slack"
    url_wo  = var.slack_url
    version = 1 # raise it to send a new URL
  }
}
