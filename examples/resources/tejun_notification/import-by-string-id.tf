import {
  to = tejun_notification.finance
  id = "finance-alerts"
}
