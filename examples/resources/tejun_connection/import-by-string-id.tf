import {
  to = tejun_connection.ledger
  id = "ledger"
}
