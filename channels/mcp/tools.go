package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// maxListBytes keeps a server's tools within one record of the log.
	maxListBytes = 2 << 20
	maxListPages = 1000
	// maxInstructions bounds what is kept of a server's instructions for models.
	maxInstructions = 64 << 10
)

// toolCache holds a session's last list of tools.
type toolCache struct {
	listing chan struct{} // held while the server is asked
	last    atomic.Pointer[toolList]
	changes atomic.Uint64 // counts the server's notices that its tools have changed
}

type toolList struct {
	*events.Tools
	askedAt time.Time
	changes uint64
}

// since returns a list that was asked for at that time or later, unless a change was announced after it.
func (c *toolCache) since(at time.Time) *events.Tools {
	if l := c.last.Load(); l != nil && !l.askedAt.Before(at) && l.changes == c.changes.Load() {
		return l.Tools
	}
	return nil
}

// toolsSince returns the tools as the server has listed them since that time.
func (s *session) toolsSince(ctx context.Context, at time.Time) (*events.Tools, error) {
	if tools := s.tools.since(at); tools != nil {
		return tools, nil
	}
	select {
	case s.tools.listing <- struct{}{}:
		defer func() { <-s.tools.listing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if tools := s.tools.since(at); tools != nil {
		return tools, nil
	}
	if err := s.checkSettings(); err != nil {
		return nil, err
	}
	list := &toolList{askedAt: time.Now(), changes: s.tools.changes.Load()}
	var err error
	if list.Tools, err = s.listTools(ctx); err != nil {
		return nil, err
	}
	s.tools.last.Store(list)
	return list.Tools, nil
}

func (s *session) listTools(ctx context.Context) (*events.Tools, error) {
	secrets := s.keys.Redactor()
	tools := &events.Tools{Instructions: unquote(quoteWithin(secrets.String(s.instructions), maxInstructions))}
	for _, feature := range []string{"resources", "prompts", "completions"} {
		if s.capabilities[feature].Kind() == '{' {
			tools.Features = append(tools.Features, feature)
		}
	}
	if s.capabilities["tools"] == nil && tools.Features != nil {
		return tools, nil
	}
	params, room := "", maxListBytes
	for range maxListPages {
		m, err := s.ask(ctx, "tools/list", params)
		if err != nil {
			return nil, err
		}
		if room -= len(m.data); room < 0 {
			break
		}
		page, clean := rewrite(m.get("tools"), secrets)
		var definitions []jsontext.Value
		if !clean || json.Unmarshal(page, &definitions) != nil {
			return nil, errors.New("the server's answer is not a list of tools in strict JSON")
		}
		for _, definition := range definitions {
			tools.List = appendTool(tools.List, definition)
		}
		cursor := m.get("nextCursor")
		if unquote(cursor) == "" {
			return tools, nil
		}
		params = `"cursor":` + string(cursor)
	}
	return nil, fmt.Errorf("the list is longer than %d MiB or %d pages; have the server offer fewer tools", maxListBytes>>20, maxListPages)
}

// appendTool passes over a tool that could not be called by its name.
func appendTool(list []events.Tool, definition jsontext.Value) []events.Tool {
	var named struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(definition, &named) != nil || named.Name == "" || isRequest(named.Name) ||
		slices.ContainsFunc(list, func(t events.Tool) bool { return t.Name == named.Name }) {
		return list
	}
	sorted := definition.Clone()
	_ = sorted.Format(jsontext.ReorderRawObjects(true)) // it is valid, and the order of members is no change
	sum := sha256.Sum256(sorted)
	return append(list, events.Tool{Name: named.Name, Digest: hex.EncodeToString(sum[:]), Definition: definition})
}
