variable "ledger_password" {
  type      = string
  ephemeral = true
}

resource "tejun_credential" "ledger" {
  name   = "ledger-batch"
  set    = "database"
  target = tejun_target.ledger.name
  values = { user = "batch" }

  values_wo         = { password = var.ledger_password }
  values_wo_version = 1 # raise it to send a new password
}
