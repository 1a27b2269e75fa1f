package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Rest implements [yamlfile.Extensible].
func (t *targetFile) Rest() *yamlfile.Rest { return &t.channelKeys }

// Variants implements [yamlfile.Extensible].
func (*targetFile) Variants() map[string]any {
	return channelKeys(func(info *channels.Info) any { return info.TargetKeys })
}

func channelKeys(of func(*channels.Info) any) map[string]any {
	variants := map[string]any{}
	for _, channel := range all.Channels {
		variants[channel.Info().Title+" targets"] = of(channel.Info())
	}
	return variants
}

// target returns nil after reporting a fault.
func (at location) target(name string, file *targetFile) *routing.Target {
	at.Name(name)
	t := &routing.Target{
		Name: name, Description: file.Description, Channel: at.channel(),
		Unmatched: cmp.Or(events.Approval(file.Unmatched), events.Ask), Policy: defaultPolicy(), SetsQuorum: file.Quorum > 0,
	}
	if t.Channel == nil {
		return nil
	}
	if t.Remote = t.Channel.ReadTarget(name, &file.channelKeys, &t.Policy); t.Remote == nil {
		return nil
	}
	t.Destination = t.Remote.Destination()
	at.rules(&t.Policy, &file.rulesFile)
	return t
}

// channel returns the one channel whose key a target has, or nil after reporting a fault.
func (at location) channel() channels.Channel {
	var chosen []channels.Channel
	var choices []string
	for _, channel := range all.Channels {
		info := channel.Info()
		choices = append(choices, fmt.Sprintf("%s (%s)", info.Key, info.KeyExample))
		if at.Has(info.Key) {
			chosen = append(chosen, channel)
		}
	}
	if len(chosen) != 1 {
		at.Errorf("give either %s", strings.Join(choices, " or "))
		return nil
	}
	return chosen[0]
}
