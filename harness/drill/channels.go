package drill

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/inturn-gateway/inturn/harness/target"
)

// channel is what the drill has to know of one protocol.
type channel struct {
	start func(subject) (fakeTarget, error)
	// command returns the arguments of an agent's process. The call carries the agent's name, by which
	// an arrival can be traced without the gateway's word.
	command func(s subject, agent string) ([]string, error)
	probes  bool // its fake target answers previews and checks
}

var channelsByName = map[string]channel{
	"http":     {start: startHTTP, command: httpCommand, probes: true},
	"ssh":      {start: startSSH, command: sshCommand},
	"mcp":      {start: startMCP, command: mcpCommand},
	"postgres": {start: startPostgres, command: postgresCommand},
}

// fakeTarget is a server that records what arrives.
type fakeTarget struct {
	*target.Recorder
	close func()
	reach string            // the settings of a target that leads here
	files map[string][]byte // which those name
}

func startHTTP(subject) (fakeTarget, error) {
	server, err := target.StartHTTP()
	if err != nil {
		return fakeTarget{}, err
	}
	return fakeTarget{Recorder: server.Recorder, close: server.Close, reach: fmt.Sprintf("url: %q", server.URL)}, nil
}

func httpCommand(s subject, agent string) ([]string, error) {
	request := s.Example(exampleValue)
	flags := []string{"--query", "sent_by=" + agent}
	if request.JSON != nil {
		body, err := sjson.SetBytes(request.JSON, "variables.sent_by", agent) // a place that GraphQL allows too
		if err != nil {
			return nil, err
		}
		flags = []string{"--json-body", string(body)}
	} else if request.Form != nil {
		flags = []string{"--form", "sent_by=" + agent}
	}
	if request.Method != "" {
		flags = append(flags, "--method", request.Method)
	}
	return runCommand(s, slices.Concat(flags, pairs("--form=", request.Form), pairs("--query=", request.Query))...), nil
}

func startSSH(subject) (fakeTarget, error) {
	server, err := target.StartSSH()
	if err != nil {
		return fakeTarget{}, err
	}
	return fakeTarget{
		Recorder: server.Recorder, close: server.Close,
		reach: "ssh: drill@" + server.Addr + ", known_hosts: ./known_hosts, credential: {ssh_key: {file: ./id}}",
		files: map[string][]byte{"known_hosts": []byte(server.KnownHosts), "id": server.ClientKey},
	}, nil
}

func sshCommand(s subject, agent string) ([]string, error) {
	return runCommand(s, "--stdin-file", agent), nil // see agentFiles
}

func startMCP(s subject) (fakeTarget, error) {
	server, err := target.StartMCP(s.Example(exampleValue).Tool)
	if err != nil {
		return fakeTarget{}, err
	}
	return fakeTarget{Recorder: server.Recorder, close: server.Close, reach: fmt.Sprintf("mcp: {url: %q}", server.URL)}, nil
}

func mcpCommand(s subject, agent string) ([]string, error) {
	request := s.Example(exampleValue)
	arguments, err := sjson.SetBytes(request.Arguments, "sent_by", agent)
	return runCommand(s, "--tool", request.Tool, "--arguments", string(arguments)), err
}

func startPostgres(subject) (fakeTarget, error) {
	server, err := target.StartPostgres()
	if err != nil {
		return fakeTarget{}, err
	}
	reach := fmt.Sprintf("postgres: %q, read_credential: {user: reader}", server.URL)
	return fakeTarget{Recorder: server.Recorder, close: server.Close, reach: reach}, nil
}

func postgresCommand(s subject, agent string) ([]string, error) {
	return []string{"sql", "--json", "--max-rows", "1", s.Target.Name, "insert into drill values ('" + agent + "')"}, nil
}

// runCommand calls the action by its name.
func runCommand(s subject, flags ...string) []string {
	return slices.Concat([]string{"run", "--json"}, flags, []string{"--", s.Name}, pairs("", s.Example(exampleValue).Params))
}

func pairs(prefix string, values map[string]string) (args []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		args = append(args, prefix+name+"="+values[name])
	}
	return args
}
