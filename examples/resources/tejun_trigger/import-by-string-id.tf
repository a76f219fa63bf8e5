import {
  to = tejun_trigger.close
  id = "month-end-close"
}
