import {
  to = tejun_stepset.post
  id = "post"
}
