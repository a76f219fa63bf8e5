import {
  to = tejun_credential.ledger
  id = "ledger-batch"
}
