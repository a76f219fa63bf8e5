resource "tejun_agent" "batch1" {
  name        = "batch1"
  description = "The batch host beside the ledger database"
}
