data "tejun_grant" "operate_finance" {
  name = "operate-finance"
}
