# Pass ephemeral.tejun_token.batch1.token to a write-only attribute of your secret store.
ephemeral "tejun_token" "batch1" {
  agent = tejun_agent.batch1.name
  ttl   = "1d"
  keep  = true
}
