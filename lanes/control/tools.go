package control

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
)

var errRecorded = errors.New("the tools have been recorded meanwhile")

// ListTools asks a target for its tools. It records them if they are the first that it has given.
func (s *Settings) ListTools(ctx context.Context, under *engine.Snapshot, target string, timeout events.Duration) (*events.Tools, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeout))
	defer cancel()
	listed, err := under.Channels.ToolLister(target).ListTools(ctx)
	if err != nil {
		return nil, api.Errorf(http.StatusBadGateway, "target %s: %v", target, err)
	}
	tools := *listed
	if tools.Target = target; under.Settings.Tools[target] != nil {
		return &tools, nil
	}
	err = s.Change(engine.Self, events.ToolsAccepted, func(now *engine.Snapshot) (events.Body, error) {
		if now.Settings.Tools[target] != nil {
			return events.Body{}, errRecorded
		}
		return events.Body{Tools: &tools, Reason: "they are the first that the target has listed"}, nil
	})
	if errors.Is(err, errRecorded) {
		err = nil
	}
	return &tools, err
}

// BindTool ties a call to its tool as that was accepted, and refuses one that is known to be withheld.
// A tool that the target lacks, or a target that cannot be reached, is left for the send to report.
func (s *Settings) BindTool(ctx context.Context, under *engine.Snapshot, target string, p *events.Policy) error {
	withheld := func(offered *events.Tools) bool {
		digest := offered.Named(p.Tool).Digest
		return digest != "" && digest != p.ToolDigest
	}
	accepted := under.Settings.Tools[target]
	if p.ToolDigest = accepted.Named(p.Tool).Digest; p.ToolDigest != "" && !withheld(under.Channels.ToolLister(target).LastTools()) {
		return nil
	}
	offered, _ := s.ListTools(ctx, under, target, p.Timeout)
	if accepted != nil && withheld(offered) { // After a first list, the snapshot is stale and the call starts over.
		return channels.Deny("", "%v", channels.CheckTool(target, p, offered))
	}
	return nil
}
