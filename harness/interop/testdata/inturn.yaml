# The gateway that the recipes in the docs assume.
listen: 127.0.0.1:0
nats_listen: 127.0.0.1:0
ssh_config: none
agents:
  agent-a: {token: {env: AGENT_A_TOKEN}}
  agent-b: {token: {env: AGENT_B_TOKEN}}
reviewers:
  release-lead: {token: {env: REVIEWER_TOKEN}}
targets:
  docs:
    url: TARGET_URL
    credential: {bearer: {env: DOCS_TOKEN}}
actions:
  write:
    target: docs
    match: POST /write
    lane: release-prod
