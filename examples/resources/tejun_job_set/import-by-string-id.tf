import {
  to = tejun_job_set.close
  id = "month-end-close"
}
