import {
  to = tejun_application.finance
  id = "finance"
}
