import {
  to = tejun_role.operators
  id = "operators"
}
