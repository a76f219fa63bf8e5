resource "tejun_application" "finance" {
  name   = "finance"
  agents = [tejun_agent.batch1.name]
}
