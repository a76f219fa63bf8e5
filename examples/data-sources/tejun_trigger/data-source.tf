data "tejun_trigger" "close" {
  name = "month-end-close"
}
