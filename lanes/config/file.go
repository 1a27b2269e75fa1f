package config

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// The types here mirror inturn.yaml. Their tags drive both the decoder and the JSON Schema: a key
// without omitzero is required. Each channel declares its own keys for targets and actions.

type configFile struct {
	Listen         string `json:"listen,omitzero" jsonschema:"Address of the HTTP API, review page, MCP and metrics. Default: 127.0.0.1:7442."`
	NATSListen     string `json:"nats_listen,omitzero" jsonschema:"Address for NATS clients. Default: 127.0.0.1:7443."`
	Socket         string `json:"socket,omitzero" jsonschema:"Unix socket on which the kernel vouches for a caller's process. Default: inturn.sock in the data folder."`
	TLS            *TLS   `json:"tls,omitzero" jsonschema:"Serve HTTP and NATS over TLS."`
	AllowCleartext bool   `json:"allow_cleartext,omitzero" jsonschema:"Listen beyond loopback without TLS."`
	PublicURL      string `json:"public_url,omitzero" jsonschema:"The URL at which reviewers reach the gateway."`
	Data           string `json:"data,omitzero" jsonschema:"Folder of the log. Default: ./data."`
	KeyFile        string `json:"key_file,omitzero" jsonschema:"The key that seals and signs the log. Default: ./inturn.key."`
	MarkFile       string `json:"mark_file,omitzero" jsonschema:"A file outside the data folder by which the gateway notices an older copy of that folder. Default: beside the key file."`
	SSHConfig      string `json:"ssh_config,omitzero" jsonschema:"The ssh config that resolves hosts, or none. Default: those that ssh reads."`

	Agents    map[string]agentFile    `json:"agents,omitzero" jsonschema:"Who may ask, by name."`
	Reviewers map[string]reviewerFile `json:"reviewers,omitzero" jsonschema:"Who may decide, by name."`
	Groups    map[string]groupFile    `json:"groups,omitzero" jsonschema:"Teams of reviewers, by name."`
	OIDC      *OIDC                   `json:"oidc,omitzero" jsonschema:"The OpenID provider through which reviewers sign in."`
	Targets   map[string]*targetFile  `json:"targets,omitzero" jsonschema:"Remote systems, by name."`
	Actions   map[string]*actionFile  `json:"actions,omitzero" jsonschema:"Kinds of call, by name."`
	Notices   []Notice                `json:"notices,omitzero" jsonschema:"Who hears of cards and held lanes."`
	Limits    limitsFile              `json:"limits,omitzero" jsonschema:"Bounds on what agents may use."`
	Retention Retention               `json:"retention,omitzero" jsonschema:"When the text of closed tickets is erased. Default: never."`

	Cluster *clusterFile `json:"cluster,omitzero" jsonschema:"Makes this gateway one of three nodes."`
}

type agentFile struct {
	Token   tokenFile     `json:"token"`
	Targets yamlfile.List `json:"targets,omitzero" jsonschema:"The only targets that this agent may call."`
	Actions yamlfile.List `json:"actions,omitzero" jsonschema:"The only actions that this agent may call."`
	Expires string        `json:"expires,omitzero" jsonschema:"When the token stops working: a date, or a time such as 2027-06-01T12:00:00Z."`
}

type reviewerFile struct {
	Token   *tokenFile            `json:"token,omitzero" jsonschema:"It may be left out if oidc_subject is given."`
	Roles   []events.ReviewerRole `json:"roles,omitzero" jsonschema:"What this reviewer may do. Default: review, or all three for the only reviewer."`
	Lanes   yamlfile.List         `json:"lanes,omitzero" jsonschema:"The lanes that this reviewer sees, with * for any text."`
	Subject string                `json:"oidc_subject,omitzero" jsonschema:"This reviewer's subject at the OpenID provider, so that their token and their sign-in are one person."`
	Expires string                `json:"expires,omitzero" jsonschema:"When the token stops working: a date, or a time such as 2027-06-01T12:00:00Z."`
}

type tokenFile struct {
	Env    string `json:"env,omitzero" jsonschema:"An environment variable that holds the token."`
	File   string `json:"file,omitzero" jsonschema:"A file that holds the token."`
	SHA256 string `json:"sha256,omitzero" jsonschema:"The token's SHA-256, in hex."`
}

type targetFile struct {
	Description string    `json:"description,omitzero" jsonschema:"What agents are told of this target."`
	Unmatched   unmatched `json:"unmatched,omitzero" jsonschema:"What a call that matches no action gets. Default: ask."`

	rulesFile
	channelKeys yamlfile.Rest
}

type actionFile struct {
	Description string          `json:"description,omitzero" jsonschema:"What agents are told of this action."`
	Target      string          `json:"target"`
	Match       yamlfile.List   `json:"match" jsonschema:"A net/http pattern or shell words, with {name} and a last {name...}."`
	Lane        string          `json:"lane,omitzero" jsonschema:"Template with {name}, {query.name}, {form.name} or {json.a.b}. Default: the target's name."`
	Approval    events.Approval `json:"approval,omitzero" jsonschema:"Default: ask."`
	Read        bool            `json:"read,omitzero" jsonschema:"The call changes nothing, so it waits in no lane."`
	GrantFor    events.Duration `json:"grant_for,omitzero" jsonschema:"How long a session's approval covers its later calls. Default: 1h."`

	Conditions []conditionFile `json:"conditions,omitzero" jsonschema:"Other approvals for some of the action's calls."`
	Budgets    []budgetFile    `json:"budgets,omitzero" jsonschema:"Limits on the calls that go without a reviewer."`

	rulesFile
	channelKeys yamlfile.Rest
}

// rulesFile holds the keys that a target hands down to its actions and to unmatched calls.
type rulesFile struct {
	Reviewers  yamlfile.List   `json:"reviewers,omitzero" jsonschema:"The only reviewers who may see and decide: names, or group:NAME."`
	Quorum     int             `json:"quorum,omitzero" jsonschema:"How many different reviewers must approve. Default: 1."`
	Expires    events.Duration `json:"expires,omitzero" jsonschema:"How long a ticket may stay pending. Default: 1h."`
	StaleAfter events.Duration `json:"stale_after,omitzero" jsonschema:"How long an approval holds while the ticket is unsent. Default: 4h."`

	Timeout     events.Duration `json:"timeout,omitzero" jsonschema:"For one attempt. Default: 30s, or 10m for SSH."`
	Attempts    int             `json:"attempts,omitzero" jsonschema:"The most attempts at one ticket. Default: 3."`
	RetryWindow events.Duration `json:"retry_window,omitzero" jsonschema:"How long after the first attempt another may start. Default: 10m."`
}

type limitsFile struct {
	ResultBytes       yamlfile.Size   `json:"result_bytes,omitzero" jsonschema:"How much of an answer is kept. Default: 1MiB; at most 4MiB."`
	OpenPerLane       int             `json:"open_per_lane,omitzero" jsonschema:"For each agent. Default: 20000."`
	OpenPerAgent      int             `json:"open_per_agent,omitzero" jsonschema:"Default: 120000."`
	OpenBytesPerAgent yamlfile.Size   `json:"open_bytes_per_agent,omitzero" jsonschema:"Default: 256MiB."`
	NewLanesPerMinute int             `json:"new_lanes_per_minute,omitzero" jsonschema:"For each agent. Default: 120000."`
	Waiters           int             `json:"waiters,omitzero" jsonschema:"Default: 20000."`
	WaitersPerAgent   int             `json:"waiters_per_agent,omitzero" jsonschema:"Default: 10000."`
	StreamsPerAgent   int             `json:"streams_per_agent,omitzero" jsonschema:"Watches and downloads that are open on /t/. Default: 256."`
	Connections       int             `json:"connections,omitzero" jsonschema:"Default: 16384."`
	ReadsPerTarget    int             `json:"reads_per_target,omitzero" jsonschema:"Reads in flight to one target; an agent gets at most half. Default: 256."`
	WritesPerTarget   int             `json:"writes_per_target,omitzero" jsonschema:"Writes in flight to one target; an agent gets at most half. Default: 1024."`
	InFlight          int             `json:"in_flight,omitzero" jsonschema:"Calls in flight to all targets. Default: 2048."`
	Shutdown          events.Duration `json:"shutdown,omitzero" jsonschema:"How long calls in flight may take to finish. Default: 20s."`
}

// unmatched is the approval of a call that matches no action.
type unmatched events.Approval

func (unmatched) Values() []string { return []string{string(events.Ask), string(events.Deny)} }
