# Pass ephemeral.tejun_token.batch1.token to a write-only attribute of your secret store.
ephemeral "tejun_token" "batch1" {
  agent = tejun_agent.batch1.name
  ttl   = "1d"
  keep  = terraform.applying # the token of a plan is revoked

  # A new agent's version is unknown until apply, so the token waits until the agent exists.
  description = "For version ${tejun_agent.batch1.version} of the agent"
}
