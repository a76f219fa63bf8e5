data "tejun_job_set" "close" {
  name = "month-end-close"
}
