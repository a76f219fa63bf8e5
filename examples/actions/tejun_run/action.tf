# terraform apply -invoke=action.tejun_run.extract
action "tejun_run" "extract" {
  config {
    job          = tejun_job.extract.name
    values       = { region = "west" }
    wait_timeout = "30m"
  }
}
