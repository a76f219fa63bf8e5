resource "tejun_user" "night_desk" {
  name   = "night-desk@example.com"
  locale = "ja"
}
