package notices

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const (
	attemptTimeout = 10 * time.Second
	// maxRequestedWait bounds the time that one notice spends waiting because of Retry-After.
	maxRequestedWait = time.Hour
)

// pauses are the waits before the second and each later attempt, where the receiver names none.
var pauses = []time.Duration{time.Second, 5 * time.Second, 25 * time.Second}

// client follows no redirect, which would take a notice somewhere that nobody configured.
var client = &http.Client{
	Timeout:       attemptTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// sender delivers notices to one receiver.
type sender struct {
	receiver config.Notice
	vault    config.Vault
	logger   *slog.Logger
}

// busyError is a refusal that says when to try again.
type busyError struct {
	error
	retryAfter time.Duration
}

// deliver tries until a notice is accepted or its retries are spent. A retry that the receiver asks
// for with Retry-After uses none of them up, since a rate limit is no sign of a broken receiver.
func (s sender) deliver(ctx context.Context, n *notice) {
	for pauses, waitLeft := pauses, maxRequestedWait; ; {
		again, err := s.attempt(ctx, n)
		var pause time.Duration
		switch busy, asked := errors.AsType[*busyError](err); {
		case err == nil || ctx.Err() != nil:
			return
		case asked && waitLeft > 0:
			pause = min(max(busy.retryAfter, time.Second), waitLeft)
			waitLeft -= pause
		case again && !asked && len(pauses) > 0:
			pause, pauses = pauses[0], pauses[1:]
		default:
			s.logger.Warn("a notice was not delivered", "kind", n.kind, "ref", n.Ref, "error", err)
			return
		}
		if !clock.Sleep(ctx, pause) {
			return
		}
	}
}

// attempt also reports whether another one could go better. Its error never holds the URL, which
// may be a secret.
func (s sender) attempt(ctx context.Context, n *notice) (again bool, err error) {
	build := s.webhookRequest
	if s.receiver.Slack != nil {
		build = s.slackRequest
	}
	request, err := build(ctx, n)
	if err != nil {
		return false, err
	}
	response, err := client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return true, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status/100 == 2 {
		return false, nil
	}
	again = status/100 == 5 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	err = fmt.Errorf("the receiver answered %d", status)
	if wait, asked := evidence.RetryAfter(response.Header); again && asked {
		err = &busyError{err, wait}
	}
	return again, err
}

// jsonRequest returns a POST of a value, and the bytes of its body.
func jsonRequest(ctx context.Context, address string, value any) (*http.Request, []byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return nil, nil, errors.New("the receiver's address is not a URL; it should start with https://")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "inturn")
	return request, body, nil
}
