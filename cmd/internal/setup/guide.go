package setup

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels/ssh/shell"
)

// MCPClients is the "mcpServers" document that most MCP clients read.
type MCPClients struct {
	Servers map[string]mcpServer `json:"mcpServers"`
}

type mcpServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// MCP returns the settings with which a client runs program as the agent.
func (r *Result) MCP(program string) MCPClients {
	env := map[string]string{"INTURN_URL": r.URL, "INTURN_TOKEN": r.Agent.Token}
	if r.CA != "" {
		env["INTURN_CA"] = r.CA
	}
	return MCPClients{map[string]mcpServer{"inturn": {
		Command: program,
		Args:    []string{"mcp"},
		Env:     env,
	}}}
}

// Guide tells a person the tokens and the way to a first approved call. MCP clients are given the
// program's full path, as many start without the user's PATH.
func (r *Result) Guide(program string) (string, error) {
	settings, err := json.Marshal(r.MCP(program), json.Deterministic(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	if err != nil {
		return "", err
	}
	guide, err := render("guide.tmpl", struct {
		*Result
		Program, QuotedConfig, FirstCall, Settings string
	}{r, shell.Quote([]string{program}), shell.Quote([]string{r.Config}), r.firstCall, string(settings)})
	return strings.TrimSpace(guide), err
}
