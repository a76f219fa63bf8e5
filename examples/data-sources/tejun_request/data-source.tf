check "last_close" {
  data "tejun_request" "close" {
    job_set = "month-end-close"
  }

  assert {
    condition     = data.tejun_request.close.state == "SUCCEEDED"
    error_message = "The last close, run ${data.tejun_request.close.id}, is ${data.tejun_request.close.state}."
  }
}
