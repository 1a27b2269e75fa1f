package notices

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

type slackMessage struct {
	Text        string       `json:"text"` // for the notification, which shows no blocks
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim,omitzero"` // mrkdwn: find no links or mentions in it
	Emoji    *bool  `json:"emoji,omitzero"`    // plain_text: turn :names: into pictures
}

// slackEscapes are the three characters with which Slack spells mentions and links.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (s sender) slackRequest(ctx context.Context, n *notice) (*http.Request, error) {
	address, err := s.receiver.Slack.Value(s.vault)
	if err != nil {
		return nil, err
	}
	request, _, err := jsonRequest(ctx, string(address), slackMessageOf(n))
	return request, err
}

// slackMessageOf keeps what the agent wrote in plain_text blocks, which Slack does not format.
func slackMessageOf(n *notice) slackMessage {
	if n.Withheld {
		headline := fmt.Sprintf("<%s|%s> %s It is for %s.", slackEscapes.Replace(n.URL), n.Ref, n.headline(), slackEscapes.Replace(strings.Join(n.Reviewers, ", ")))
		return slackMessage{Text: headline, Blocks: []slackBlock{{"section", slackText{Type: "mrkdwn", Text: headline, Verbatim: true}}}}
	}
	headline := fmt.Sprintf("<%s|%s> from `%s` to `%s` %s", slackEscapes.Replace(n.URL), n.Ref, n.Caller, n.Target, n.headline())
	message := slackMessage{
		Text:   headline,
		Blocks: []slackBlock{{"section", slackText{Type: "mrkdwn", Text: headline, Verbatim: true}}, quote("Agent's call", n.Call)},
	}
	if n.Reason != "" {
		message.Blocks = append(message.Blocks, quote("Agent's reason", n.Reason))
	}
	return message
}

func quote(label, agentText string) slackBlock {
	return slackBlock{"section", slackText{Type: "plain_text", Text: label + ": " + slackEscapes.Replace(agentText), Emoji: new(false)}}
}
