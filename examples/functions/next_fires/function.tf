output "next_closes" {
  value = provider::tejun::next_fires(tejun_trigger.close, "2027-01-01T00:00:00+09:00", 3, tejun_calendar.tokyo)
}

output "weekday_mornings" {
  value = provider::tejun::next_fires({ cron = "0 6 * * mon-fri", time_zone = "Europe/London" }, "2027-03-26T00:00:00Z", 2)
}
