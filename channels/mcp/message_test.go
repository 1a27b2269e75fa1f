package mcp

import (
	"bytes"
	"encoding/json"
	"testing"
)

// The parts of a message are those that encoding/json finds in it.
func FuzzParseMessage(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc": "2.0", "id": 7, "result" : {"content": [], "isError": true}}`,
		`{"id": "7", "result": {"isError": true, "isError": "\ud83d"}}`,
		`{"id": 7, "error": {"code": -32602}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parseMessage(data)
		var parts, result map[string]json.RawMessage
		if json.Unmarshal(data, &parts) != nil || parts == nil {
			return
		}
		if err != nil || !bytes.Equal(m.id, parts["id"]) {
			t.Fatalf("the id is %s (%v), want %s", m.id, err, parts["id"])
		}
		if json.Unmarshal(parts["result"], &result) == nil && result != nil &&
			(!bytes.Equal(m.result, parts["result"]) || !bytes.Equal(m.get("isError"), result["isError"])) {
			t.Errorf("the result is %s with isError %s, want %s", m.result, m.get("isError"), parts["result"])
		}
	})
}
