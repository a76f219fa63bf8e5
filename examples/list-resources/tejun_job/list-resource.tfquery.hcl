# terraform query -generate-config-out=jobs.tf
list "tejun_job" "finance" {
  provider = tejun

  config {
    category = "finance"
  }
}
