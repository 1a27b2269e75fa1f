package config

import (
	"slices"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Notice is a receiver of notices: Webhook with Secret, or Slack.
type Notice struct {
	Webhook string        `json:"webhook,omitzero" jsonschema:"A URL that receives signed Standard Webhooks."`
	Secret  *Secret       `json:"secret,omitzero" jsonschema:"The webhook's signing secret: whsec_ and base64."`
	Slack   *Secret       `json:"slack,omitzero" jsonschema:"The URL of a Slack incoming webhook, which is a secret."`
	Kinds   []NoticeKind  `json:"kinds,omitzero" jsonschema:"What to tell this receiver of. Default: everything."`
	Lanes   yamlfile.List `json:"lanes,omitzero" jsonschema:"The only lanes that it hears of, with * for any text."`
	Groups  yamlfile.List `json:"groups,omitzero" jsonschema:"It hears only of the cards that one of these groups decides."`
}

// NoticeKind is something that a reviewer should hear of.
type NoticeKind string

// The kinds of notice.
const (
	NoticeCard     NoticeKind = "card"     // a new card waits for a decision
	NoticeExpiring NoticeKind = "expiring" // a card is about to expire
	NoticeHeld     NoticeKind = "held"     // an unknown outcome holds a lane
)

// Values implements [yamlfile.Enum].
func (NoticeKind) Values() []string {
	return []string{string(NoticeCard), string(NoticeExpiring), string(NoticeHeld)}
}

// Wants reports whether the receiver is told of this kind.
func (n Notice) Wants(kind NoticeKind) bool {
	return len(n.Kinds) == 0 || slices.Contains(n.Kinds, kind)
}

func (at location) notice(n Notice) {
	at.lanes(n.Lanes)
	at.in("groups").Known("group", n.Groups, at.config.groupNames())
	switch {
	case (n.Webhook == "") == (n.Slack == nil):
		at.Errorf("give either webhook or slack")
	case n.Slack != nil && n.Secret != nil:
		at.in("secret").Errorf("Slack checks no signature; remove secret")
	case n.Webhook != "" && n.Secret == nil:
		at.Errorf("a webhook is signed; add secret: {env: NAME}")
	case n.Webhook != "":
		at.in("webhook").WebURL(n.Webhook)
	}
}
