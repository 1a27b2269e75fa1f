package config

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// call takes from a request what the agent wants sent, and the type that its body implies.
func (t *Target) call(req *api.Request) (call events.Call, contentType string, err error) {
	if t.IsSSH() {
		call, err = t.commandCall(req)
		return call, "", err
	}
	switch {
	case req.Command != "" || req.Stdin != "" || len(req.StdinBase64) > 0:
		return call, "", badRequest("%s is an HTTP target; give method and path, not command or stdin", t.Name)
	case !isMethod(req.Method) || len(req.Method) > maxName:
		return call, "", badRequest("%.100q is not a method; write one in capitals, such as GET or POST", req.Method)
	case req.Method == http.MethodConnect || req.Method == http.MethodTrace:
		return call, "", badRequest("%s would open a tunnel or echo the credential; use another method", req.Method)
	}
	call.Method, call.Path = req.Method, req.Path
	if namesNoPath(call.Path) && (t.URL.Path == "" || t.endsInSlash) {
		call.Path = "/" + call.Path
	}
	if len(req.Query) > 0 {
		separator := "?"
		if strings.Contains(call.Path, "?") {
			separator = "&"
		}
		call.Path += separator + encodeForm(req.Query)
	}
	if call.Path = escapePath(call.Path); len(call.Path) > api.MaxLineBytes {
		return call, "", tooLarge("the path with its query is", api.MaxLineBytes)
	}
	if call.Headers, err = agentHeaders(req.Headers); err != nil {
		return call, "", err
	}
	call.Body, contentType, err = requestBody(req)
	return call, contentType, err
}

func (t *Target) commandCall(req *api.Request) (events.Call, error) {
	call := events.Call{Command: req.Command, Stdin: req.StdinBase64}
	if req.Stdin != "" {
		call.Stdin = []byte(req.Stdin)
	}
	switch {
	case len(req.Method)+len(req.Path)+len(req.Query)+len(req.Headers)+len(req.JSON)+len(req.Form)+len(req.Body)+len(req.BodyBase64) > 0:
		return call, badRequest("%s is an SSH target; give command and stdin, not method, path, headers or a body", t.Name)
	case req.Stdin != "" && len(req.StdinBase64) > 0:
		return call, badRequest("the request has both stdin and stdin_base64; keep one")
	case len(call.Command) > api.MaxLineBytes:
		return call, tooLarge("the command is", api.MaxLineBytes)
	case len(call.Stdin) > api.MaxBodyBytes:
		return call, tooLarge("stdin is", api.MaxBodyBytes)
	case strings.TrimSpace(call.Command) == "":
		return call, badRequest("the command is empty; give one, as there are no interactive shells")
	case strings.Contains(call.Command, "\x00") || !utf8.ValidString(call.Command):
		return call, badRequest("the command holds a NUL or bytes that are not UTF-8; pass such data on stdin")
	}
	return call, nil
}
