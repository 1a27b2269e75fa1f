package main

import (
	"bytes"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// requestHandler does something with the request that a verb's arguments describe.
type requestHandler func(cmd *cobra.Command, request *api.Request) error

// newCallCommands returns http, ssh and run with the flags that describe a request.
func newCallCommands(handle requestHandler) []*cobra.Command {
	return []*cobra.Command{newHTTPCall(handle), newSSHCall(handle), newToolCall(handle), newSQLCall(handle), newRunCall(handle)}
}

// requestFlags are the flags that http, ssh and run turn into a request.
type requestFlags struct {
	request api.Request

	headers, query, form     []string
	jsonBody, body, bodyFile string
	arguments                string
	stdinFile                string
	sendStdin                bool
}

func (f *requestFlags) addCommon(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.request.Reason, "reason", "", "why the call is needed; shown on the card")
	flags.Var((*nonEmptyFlag)(&f.request.Key), "key", "name the request: the same key gives the same ticket, so a repeat is safe")
	flags.StringArrayVar(&f.request.After, "after", nil, "send only once this `REF` of yours has succeeded (repeatable)")
	flags.Var((*durationFlag)(&f.request.Timeout), "timeout", "time limit for one attempt; the action's timeout is the default and the maximum")
	flags.BoolVar(&f.request.Read, "read", false, "claim that the call changes nothing: it then always needs approval, but does not wait behind writes")
}

func (f *requestFlags) addHTTP(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a header, as `'NAME: VALUE'` (repeatable)")
	flags.StringArrayVar(&f.query, "query", nil, "a query parameter, as `NAME=VALUE` (repeatable)")
	flags.StringVarP(&f.jsonBody, "json-body", "d", "", "a `JSON` body, sent as written; @FILE reads it, and @- reads stdin")
	flags.StringArrayVar(&f.form, "form", nil, "a field of a form body, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.body, "body", "", "a body of `TEXT`, sent as written")
	flags.StringVar(&f.bodyFile, "body-file", "", "a body of any bytes from `FILE`; - reads stdin")
	cmd.MarkFlagsMutuallyExclusive("json-body", "form", "body", "body-file")
}

func (f *requestFlags) addSSH(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.sendStdin, "stdin", "i", false, "read stdin to its end and give it to the command")
	cmd.Flags().StringVar(&f.stdinFile, "stdin-file", "", "give the command `FILE` as its stdin")
	cmd.MarkFlagsMutuallyExclusive("stdin", "stdin-file")
}

func (f *requestFlags) addArguments(cmd *cobra.Command, shorthand string) {
	cmd.Flags().StringVarP(&f.arguments, "arguments", shorthand, "", "an MCP tool's arguments as a `JSON` object, sent as written; @FILE reads it, and @- reads stdin")
}

// build returns the request with everything that the flags say.
func (f *requestFlags) build(cmd *cobra.Command) (*api.Request, error) {
	request := &f.request
	var err error
	if request.Headers, err = parseHeaders(f.headers); err != nil {
		return nil, err
	}
	if request.Query, err = parsePairs("--query", "=", f.query); err != nil {
		return nil, err
	}
	if request.Form, err = parsePairs("--form", "=", f.form); err != nil {
		return nil, err
	}
	if request.JSON, err = readJSONFlag(cmd, "json-body", f.jsonBody); err != nil {
		return nil, err
	}
	if request.Arguments, err = readJSONFlag(cmd, "arguments", f.arguments); err != nil {
		return nil, err
	}
	body := []byte(f.body)
	if cmd.Flags().Changed("body-file") {
		if body, err = readInput(cmd, f.bodyFile, api.MaxRequestBytes); err != nil { // The gateway knows the target's max_body.
			return nil, err
		}
	}
	request.Body, request.BodyBase64 = api.Split(body)
	if f.sendStdin {
		f.stdinFile = "-"
	}
	if f.sendStdin || cmd.Flags().Changed("stdin-file") {
		stdin, err := readInput(cmd, f.stdinFile, api.MaxBodyBytes)
		if err != nil {
			return nil, err
		}
		request.Stdin, request.StdinBase64 = api.Split(stdin)
	}
	return request, nil
}

// readJSONFlag returns nil for a flag that was not given.
func readJSONFlag(cmd *cobra.Command, name, value string) ([]byte, error) {
	if !cmd.Flags().Changed(name) {
		return nil, nil
	}
	body := []byte(value)
	if file, ok := strings.CutPrefix(value, "@"); ok {
		var err error
		if body, err = readText(cmd, file, api.MaxRequestBytes); err != nil {
			return nil, err
		}
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, usageErrorf("--%s is empty; give one JSON value, such as '{}'", name)
	}
	return body, nil
}

func parseHeaders(lines []string) (map[string]string, error) {
	headers, err := parsePairs("--header", ":", lines)
	for name, value := range headers {
		headers[name] = strings.Trim(value, " \t")
	}
	return headers, err
}

// parsePairs reads names and values. Its errors quote no value, which might be a secret.
func parsePairs(what, separator string, pairs []string) (map[string]string, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	values := make(map[string]string, len(pairs))
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || name == "" {
			return nil, usageErrorf("%s number %d is not of the form NAME%sVALUE", what, i+1, separator)
		}
		if _, repeated := values[name]; repeated {
			return nil, usageErrorf("%s %.100q is given twice; keep one", what, name)
		}
		values[name] = value
	}
	return values, nil
}
