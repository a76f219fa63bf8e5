resource "tejun_calendar" "tokyo" {
  name         = "tokyo"
  holidays     = "JP"
  closed_dates = ["12-31", "01-02", "01-03"]
}
