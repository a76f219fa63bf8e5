import {
  to = tejun_user.night_desk
  id = "night-desk@example.com"
}
