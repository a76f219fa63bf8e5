import {
  to = tejun_agent.batch1
  id = "batch1"
}
