# At 22:00 Tokyo time on the last business day of each month.
resource "tejun_trigger" "close" {
  name      = "month-end-close"
  job_set   = tejun_job_set.close.name
  calendar  = tejun_calendar.tokyo.name
  time_zone = "Asia/Tokyo"

  business_day {
    times         = ["22:00"]
    days_of_month = [-1]
  }
}
