ssh_config: none
targets:
  host: &host {ssh: "deploy@127.0.0.1:2222", known_hosts: ./known_hosts, credential: {ssh_key: {file: ./id_ed25519}}}
  open: *host
  own: {<<: *host, quorum: 1}
  named: {<<: *host, reviewers: [dee, eve]}
  shop: {url: "http://127.0.0.1:8787"}
  ec2:
    url: https://ec2.example
    credential: {aws: {region: eu-west-1, service: ec2, access_key_id: {env: ID}, secret_access_key: {env: KEY}}}

actions:
  touch: {target: host, match: "touch {file}", lane: "file-{file}", quorum: 2, reviewers: [ann, bob]}
  chmod: {target: host, match: "chmod {mode} {file}", lane: "file-{file}", reviewers: [ann, bob, cy]}
  chown: {target: host, match: "chown {owner} {file}", lane: "file-{file}", reviewers: [dee]}
  reboot: {target: host, match: reboot, quorum: 3, reviewers: [ann, bob, cy]}
  git: {target: host, match: "git {args...}", lane: repo}
  status: {target: host, match: git status, read: true, approval: allow}

  anything: {target: open, match: "{line...}", allow_dash: line, lane: machine, approval: allow}
  open-touch: {target: open, match: "touch {file}", lane: "file-{file}", quorum: 2, reviewers: [ann, bob]}
  own-touch: {target: own, match: "touch {file}", lane: "file-{file}", quorum: 2, reviewers: [ann, bob]}
  named-touch: {target: named, match: "touch {file}", quorum: 3, reviewers: [ann, bob, cy]}

  browse: {target: shop, match: "GET /{path...}", read: true, approval: allow}
  search: {target: shop, match: POST /search, read: true, approval: allow}
  refund: {target: shop, match: POST /refunds, lane: "customer-{json.customer}", quorum: 2, reviewers: [ann, bob]}
  edit: {target: shop, match: "PATCH /items/{id}", lane: "item-{id}"}
  remove: {target: shop, match: "DELETE /items/{id}", lane: "item-{id}", reviewers: [cy]}
  tag: {target: shop, match: "PUT /tags/{id}", lane: "tag-{id}", timeout: 10m}
  send: {target: shop, match: "GET /outbox/send", lane: outbox}
  look: {target: shop, match: "GET /outbox/{name}", read: true, approval: allow}

  describe: {target: ec2, match: "GET /{path...}", read: true, approval: allow}
  query: {target: ec2, match: "POST /{$}", read: true, approval: allow}
