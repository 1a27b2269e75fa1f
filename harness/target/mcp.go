package target

import (
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// StartMCP starts a recording MCP server that has these tools, over streamable HTTP. Only the calls of
// tools are arrivals. An answer's body is the call's result.
func StartMCP(tools ...string) (*HTTP, error) {
	type tool struct {
		Name        string         `json:"name"`
		InputSchema jsontext.Value `json:"inputSchema"`
	}
	var list struct {
		Tools []tool `json:"tools"`
	}
	for _, name := range tools {
		list.Tools = append(list.Tools, tool{name, jsontext.Value(`{"type":"object"}`)})
	}
	listed, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	empty := func(Arrival) Answer { return Answer{Body: []byte(`{"content":[]}`)} }
	return startHTTP(empty, func(t *HTTP, w http.ResponseWriter, r *http.Request) { t.serveMCP(w, r, listed) })
}

func (t *HTTP) serveMCP(w http.ResponseWriter, r *http.Request, tools []byte) {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		panic(http.ErrAbortHandler)
	}
	answer := Answer{Status: http.StatusAccepted}
	switch request.Method {
	case "initialize":
		answer = Answer{Body: []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"recorder","version":"1"}}`)}
	case "tools/list":
		answer = Answer{Body: tools}
	case "tools/call":
		answer = t.serve(arrivalOf(r, body))
	}
	if answer.Status == 0 {
		w.Header().Set("Content-Type", "application/json")
		answer.Body = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, []byte(request.ID), answer.Body)
	}
	writeAnswer(w, answer)
}
