import {
  to = tejun_calendar.tokyo
  id = "tokyo"
}
