data "tejun_job" "extract" {
  name = "extract"
}
