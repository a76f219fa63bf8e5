resource "tejun_grant" "operate_finance" {
  name       = "operate-finance"
  role       = tejun_role.operators.name
  privileges = ["execute", "operate"]
  on         = ["category/finance"]
}
