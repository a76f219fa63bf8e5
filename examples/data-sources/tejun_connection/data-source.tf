data "tejun_connection" "ledger" {
  name = "ledger"
}
