package notices

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// webhookEvent is a payload in the shape that Standard Webhooks recommends.
type webhookEvent struct {
	Type      string        `json:"type"`
	Timestamp time.Time     `json:"timestamp"`
	Data      ticketSummary `json:"data"`
}

func (s sender) webhookRequest(ctx context.Context, n *notice) (*http.Request, error) {
	secret, err := s.receiver.Secret.Value(s.vault)
	if err != nil {
		return nil, err
	}
	signer, err := webhooks.NewWebhook(string(secret))
	if err != nil {
		return nil, fmt.Errorf("%s is not a signing secret; it should be whsec_ followed by base64", s.receiver.Secret)
	}
	request, body, err := jsonRequest(ctx, s.receiver.Webhook, webhookEvent{"inturn." + string(n.kind), n.at.UTC(), n.ticketSummary})
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(n.id(), now, body)
	request.Header.Set(webhooks.HeaderWebhookID, n.id())
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	return request, err
}
