locals {
  # A file in UTF-8:     file("holidays.ics")
  # A file in Shift_JIS: textdecodebase64(filebase64("syukujitsu.csv"), "Shift_JIS")
  plant_holidays = provider::tejun::holiday_dates(<<-CSV
    date,name
    2027-08-13,Summer shutdown
    2027-12-29,Year end
  CSV
  )
}

resource "tejun_calendar" "plant" {
  name         = "plant"
  closed_dates = keys(local.plant_holidays)
}
