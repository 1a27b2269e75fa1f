ssh_config: none
agents:
  agent-a: {token: {env: AGENT_A_TOKEN}}
reviewers:
  lead: {token: {sha256: 1111111111111111111111111111111111111111111111111111111111111111}}
  second: {token: {sha256: 2222222222222222222222222222222222222222222222222222222222222222}}

targets:
  docs:
    url: http://127.0.0.1:8787/
    credential: {bearer: {env: DOCS_TOKEN}}
  closed:
    url: https://closed.example/base
    unmatched: deny
    allow_encoded_slash: true
    credential: {header: {name: x-api-key, value: {vault: closed}}}
    headers: {Content-Type: application/vnd.api+json}
  web1:
    ssh: deploy@127.0.0.1:2222
    known_hosts: ./known_hosts
    credential: {ssh_key: {file: ./id_ed25519}}

actions:
  write-release:
    target: docs
    match: POST /write
    lane: release-prod
    ticket_field: ticket
    reviewers: [lead, second]
    quorum: 2
  edit-document:
    target: docs
    match: ["PATCH /documents/{id}", "POST /documents/{id}/publish"]
    lane: document-{id}
    approval: session
    allow_headers: X-Draft
  charge:
    target: docs
    match: POST /accounts/{account}/charges
    lane: account-{account}
    idempotency_header: Idempotency-Key
    outcomes: {500: failed}
  read-document:
    target: docs
    match: GET /documents/{id}
    read: true
    approval: allow
  read-payroll:
    target: docs
    match: GET /documents/payroll
    read: true
  admin:
    target: docs
    match: ["/admin/", "GET /documents/keys"]
    approval: deny
  put-file:
    target: docs
    match: PUT /files/{path...}
    lane: "{path}"
    approval: allow
  refund:
    target: docs
    match: POST /v1/refunds
    lane: customer-{form.customer}
    headers: {Api-Version: 2.10}
  apply:
    target: docs
    match: POST /apply
    lane: "{query.cluster}-{json.metadata.name}"
  search:
    target: docs
    match: /graphql
    graphql: query
    read: true
    approval: allow
  mutate:
    target: docs
    match: POST /graphql
    graphql: mutation
    lane: graph
  deploy:
    target: docs
    match: POST /services/{name}/deploys
    lane: service-{name}
    until: {get: "{header.Location}", field: status, succeeded: [done], failed: [error]}

  project:
    target: closed
    match: /projects/{id}
    lane: project-{id}
    approval: allow
  project-keys:
    target: closed
    match: /projects/{id}/keys
    approval: deny

  restart:
    target: web1
    match: ["systemctl restart {unit}", "/usr/bin/systemctl restart {unit}"]
    lane: unit-{unit}
    approval: allow
  restart-db:
    target: web1
    match: systemctl restart db
    lane: database
  list:
    target: web1
    match: ls {args...}
    allow_dash: args
    read: true
    approval: allow
  show:
    target: web1
    match: cat {file}
    read: true
    approval: allow
  forbidden:
    target: web1
    match: ["rm {args...}", "cat /etc/shadow", "git push --force"]
    approval: deny
