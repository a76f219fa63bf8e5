data "tejun_agent" "batch1" {
  name = "batch1"
}
