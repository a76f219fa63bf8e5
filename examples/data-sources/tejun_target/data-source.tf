data "tejun_target" "ledger" {
  name = "ledger-db"
}
