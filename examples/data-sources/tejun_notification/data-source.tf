data "tejun_notification" "finance" {
  name = "finance-alerts"
}
