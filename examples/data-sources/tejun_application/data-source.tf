data "tejun_application" "finance" {
  name = "finance"
}
