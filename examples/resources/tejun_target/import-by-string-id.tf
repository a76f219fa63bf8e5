import {
  to = tejun_target.ledger
  id = "ledger-db"
}
