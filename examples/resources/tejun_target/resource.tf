resource "tejun_target" "ledger" {
  name  = "ledger-db"
  type  = "database"
  agent = tejun_agent.batch1.name

  properties = {
    host = "ledger.example.com"
    port = "5432"
  }
}
