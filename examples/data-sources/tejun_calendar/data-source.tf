data "tejun_calendar" "tokyo" {
  name = "tokyo"
}
