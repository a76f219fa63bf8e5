import {
  to = tejun_job.extract
  id = "extract"
}
