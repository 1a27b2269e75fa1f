package config

import "github.com/inturn-gateway/inturn/events"

// The types here mirror inturn.yaml. Their tags drive both the decoder and the JSON Schema: a key
// without omitzero is required.

type configFile struct {
	Listen         string `json:"listen,omitzero" jsonschema:"Address of the HTTP API, review page, MCP and metrics. Default: 127.0.0.1:7442."`
	NATSListen     string `json:"nats_listen,omitzero" jsonschema:"Address for NATS clients. Default: 127.0.0.1:7443."`
	Socket         string `json:"socket,omitzero" jsonschema:"Unix socket on which the kernel vouches for a caller's process. Default: inturn.sock in the data folder."`
	TLS            *TLS   `json:"tls,omitzero" jsonschema:"Serve HTTP and NATS over TLS."`
	AllowCleartext bool   `json:"allow_cleartext,omitzero" jsonschema:"Listen beyond loopback without TLS."`
	PublicURL      string `json:"public_url,omitzero" jsonschema:"The URL at which reviewers reach the gateway."`
	Data           string `json:"data,omitzero" jsonschema:"Folder of the log. Default: ./data."`
	KeyFile        string `json:"key_file,omitzero" jsonschema:"The key that seals and signs the log. Default: ./inturn.key."`
	SSHConfig      string `json:"ssh_config,omitzero" jsonschema:"The ssh config that resolves hosts, or none. Default: those that ssh reads."`

	Agents    map[string]agentFile    `json:"agents,omitzero" jsonschema:"Who may ask, by name."`
	Reviewers map[string]reviewerFile `json:"reviewers,omitzero" jsonschema:"Who may decide, by name."`
	Targets   map[string]targetFile   `json:"targets,omitzero" jsonschema:"Remote systems, by name."`
	Actions   map[string]actionFile   `json:"actions,omitzero" jsonschema:"Kinds of call, by name."`
	Notices   []Notice                `json:"notices,omitzero" jsonschema:"Who hears of cards and held lanes."`
	Limits    limitsFile              `json:"limits,omitzero" jsonschema:"Bounds on what agents may use."`

	Cluster *clusterFile `json:"cluster,omitzero" jsonschema:"Makes this gateway one of three nodes."`
}

type agentFile struct {
	Token   tokenFile `json:"token"`
	Targets list      `json:"targets,omitzero" jsonschema:"The only targets that this agent may call."`
	Actions list      `json:"actions,omitzero" jsonschema:"The only actions that this agent may call."`
}

type reviewerFile struct {
	Token tokenFile             `json:"token"`
	Roles []events.ReviewerRole `json:"roles,omitzero" jsonschema:"What this reviewer may do. Default: review, or all three for the only reviewer."`
}

type tokenFile struct {
	Env    string `json:"env,omitzero" jsonschema:"An environment variable that holds the token."`
	File   string `json:"file,omitzero" jsonschema:"A file that holds the token."`
	SHA256 string `json:"sha256,omitzero" jsonschema:"The token's SHA-256, in hex."`
}

type targetFile struct {
	Description string     `json:"description,omitzero" jsonschema:"What agents are told of this target."`
	Credential  Credential `json:"credential,omitzero" jsonschema:"What the gateway adds to each call."`
	Unmatched   unmatched  `json:"unmatched,omitzero" jsonschema:"What a call that matches no action gets. Default: ask."`

	URL               string `json:"url,omitzero" jsonschema:"Base URL of an HTTP target."`
	CA                string `json:"ca,omitzero" jsonschema:"PEM file of the only authorities to trust."`
	AllowCleartext    bool   `json:"allow_cleartext,omitzero" jsonschema:"Send the credential over http:// beyond loopback."`
	AllowEncodedSlash bool   `json:"allow_encoded_slash,omitzero" jsonschema:"The target takes %2F in a path as data, never as a separator."`

	SSH        string    `json:"ssh,omitzero" jsonschema:"An SSH target: [user@]host[:port], or a host of the ssh config."`
	KnownHosts string    `json:"known_hosts,omitzero" jsonschema:"File of trusted host keys. Default: those that ssh reads."`
	SSHConfig  string    `json:"ssh_config,omitzero" jsonschema:"The ssh config for this target, or none."`
	Stdin      stdinMode `json:"stdin,omitzero" jsonschema:"stage starts a command when all of its stdin is on the host; stream is for a host with a forced command or no POSIX shell. Default: stage."`

	rulesFile
}

type actionFile struct {
	Description string          `json:"description,omitzero" jsonschema:"What agents are told of this action."`
	Target      string          `json:"target"`
	Match       list            `json:"match" jsonschema:"A net/http pattern or shell words, with {name} and a last {name...}."`
	Lane        string          `json:"lane,omitzero" jsonschema:"Template with {name}, {query.name}, {form.name} or {json.a.b}. Default: the target's name."`
	Approval    events.Approval `json:"approval,omitzero" jsonschema:"Default: ask."`
	Read        bool            `json:"read,omitzero" jsonschema:"The call changes nothing, so it waits in no lane."`
	GrantFor    duration        `json:"grant_for,omitzero" jsonschema:"How long a session's approval covers its later calls. Default: 1h."`
	TicketField string          `json:"ticket_field,omitzero" jsonschema:"Member of the JSON body that is given the ticket number."`
	GraphQL     operation       `json:"graphql,omitzero" jsonschema:"Match only queries, or only what is not a query."`
	Until       *untilFile      `json:"until,omitzero" jsonschema:"Poll until work that outlasts its request has ended."`
	AllowDash   list            `json:"allow_dash,omitzero" jsonschema:"Parameters of an SSH pattern whose words may start with a dash."`

	rulesFile
}

// rulesFile holds the keys that a target hands down to its actions and to unmatched calls.
type rulesFile struct {
	Reviewers  list     `json:"reviewers,omitzero" jsonschema:"The only reviewers who may decide."`
	Quorum     int      `json:"quorum,omitzero" jsonschema:"How many different reviewers must approve. Default: 1."`
	Expires    duration `json:"expires,omitzero" jsonschema:"How long a ticket may stay pending. Default: 1h."`
	StaleAfter duration `json:"stale_after,omitzero" jsonschema:"How long an approval holds while the ticket is unsent. Default: 4h."`

	Timeout     duration                  `json:"timeout,omitzero" jsonschema:"For one attempt. Default: 30s, or 10m for SSH."`
	Attempts    int                       `json:"attempts,omitzero" jsonschema:"The most attempts at one ticket. Default: 3."`
	RetryWindow duration                  `json:"retry_window,omitzero" jsonschema:"How long after the first attempt another may start. Default: 10m."`
	Outcomes    map[string]events.Outcome `json:"outcomes,omitzero" jsonschema:"The outcome of an HTTP status or an exit status."`

	IdempotencyHeader string            `json:"idempotency_header,omitzero" jsonschema:"A header by which the target recognises a repeat, so that a lost answer is retried."`
	Headers           map[string]string `json:"headers,omitzero" jsonschema:"Fixed headers, shown on the card."`
	AllowHeaders      list              `json:"allow_headers,omitzero" jsonschema:"Headers that an agent may set without making the call ask."`
	AskFields         list              `json:"ask_fields,omitzero" jsonschema:"Fields of the query or the body that make a call ask, whatever its approval."`
}

type untilFile struct {
	Get       string   `json:"get" jsonschema:"Path to poll: a template with {header.Name}, {json.a.b} and the pattern's parameters."`
	Field     string   `json:"field" jsonschema:"Where the polled JSON holds the status, such as status.phase."`
	Succeeded list     `json:"succeeded"`
	Failed    list     `json:"failed,omitzero"`
	Every     duration `json:"every,omitzero" jsonschema:"Default: 5s."`
	Timeout   duration `json:"timeout,omitzero" jsonschema:"When the outcome becomes unknown. Default: 20m."`
}

type limitsFile struct {
	ResultBytes       size     `json:"result_bytes,omitzero" jsonschema:"How much of an answer is kept. Default: 1MiB; at most 4MiB."`
	OpenPerLane       int      `json:"open_per_lane,omitzero" jsonschema:"For each agent. Default: 20000."`
	OpenPerAgent      int      `json:"open_per_agent,omitzero" jsonschema:"Default: 120000."`
	OpenBytesPerAgent size     `json:"open_bytes_per_agent,omitzero" jsonschema:"Default: 256MiB."`
	NewLanesPerMinute int      `json:"new_lanes_per_minute,omitzero" jsonschema:"For each agent. Default: 120000."`
	Waiters           int      `json:"waiters,omitzero" jsonschema:"Default: 20000."`
	WaitersPerAgent   int      `json:"waiters_per_agent,omitzero" jsonschema:"Default: 10000."`
	Connections       int      `json:"connections,omitzero" jsonschema:"Default: 16384."`
	ReadsPerTarget    int      `json:"reads_per_target,omitzero" jsonschema:"Reads in flight to one target; an agent gets at most half. Default: 256."`
	WritesPerTarget   int      `json:"writes_per_target,omitzero" jsonschema:"Writes in flight to one target; an agent gets at most half. Default: 1024."`
	InFlight          int      `json:"in_flight,omitzero" jsonschema:"Calls in flight to all targets. Default: 2048."`
	Shutdown          duration `json:"shutdown,omitzero" jsonschema:"How long calls in flight may take to finish. Default: 20s."`
}
