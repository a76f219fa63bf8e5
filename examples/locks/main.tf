# Two runs want one ledger. The first keeps it until a file arrives, and the second waits in line.
#
# $ first=$(tejun run close-ledger ledger=main --detach)
# $ second=$(tejun run close-ledger ledger=main --detach)
# $ tejun why $second | grep "in the way: run $first"
# $ tejun locks
#
# A waiter on hold is passed over. Cancelling the holder frees the lock:
#
# $ tejun hold $second && tejun cancel $first && tejun resume $second
# $ mkdir -p work && touch work/main.done
# $ tejun show $second --follow

terraform {
  required_providers {
    tejun = {
      source = "terraform.local/tejun/tejun"
    }
  }
}

provider "tejun" {}

resource "tejun_job" "close" {
  name    = "close-ledger"
  timeout = "1h"

  parameter {
    name    = "ledger"
    pattern = "[a-z]+"
  }
  lock {
    type = "global"
    name = "ledger-%ledger%"
  }
  wait {
    file = "${abspath(path.module)}/work/%ledger%.done"
  }
}
