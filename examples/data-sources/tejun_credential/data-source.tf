data "tejun_credential" "ledger" {
  name = "ledger-batch"
}
