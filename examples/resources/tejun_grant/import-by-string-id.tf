import {
  to = tejun_grant.operate_finance
  id = "operate-finance"
}
