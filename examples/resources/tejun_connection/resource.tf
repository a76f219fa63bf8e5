variable "ledger_dsn" {
  type      = string
  ephemeral = true
}

resource "tejun_connection" "ledger" {
  name   = "ledger"
  driver = "postgres"

  dsn_wo         = var.ledger_dsn
  dsn_wo_version = 1 # raise it to send a new connection string
}
