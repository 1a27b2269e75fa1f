package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const answersTicket = " Answers a ticket, with the result if it is ready; otherwise call wait_ticket."

// channelTools returns the tools that make any call over a channel.
func channelTools(catalog api.Catalog) (tools []tool) {
	for _, channel := range all.Channels {
		var targets []string
		for _, target := range catalog.Targets {
			if target.Channel == channel.Info().Name {
				targets = append(targets, target.Name)
			}
		}
		for _, t := range channel.Info().Tools {
			if t.Always || targets != nil {
				common := commonFields()
				if t.ReadOnly {
					delete(common, "read") // The claim would only make the call ask.
				}
				tools = append(tools, tool{
					name: t.Name, description: t.Description + answersTicket, readOnly: t.ReadOnly, run: submitAs(api.Action{}),
					fields:   common.with(fields(t.Fields)).with(fields{"target": targetField(targets)}),
					required: append([]string{"target"}, t.Required...),
				})
			}
		}
	}
	return tools
}

func targetField(names []string) *jsonschema.Schema {
	if names == nil {
		return typed("string", "The name of a target; see list_actions.")
	}
	return typed("string", "The name of a target: "+strings.Join(names, ", ")+".")
}

func actionTool(action api.Action) tool {
	t := tool{
		name: action.Name, description: describeAction(action) + answersTicket, readOnly: action.Read,
		fields: commonFields(), run: submitAs(action),
	}
	if channel := all.Named(action.Channel); channel != nil { // The gateway may be of a later version.
		t.fields.with(fields(channel.Info().ActionFields))
	}
	if action.TicketField != "" {
		t.fields["json"] = typed("object", fmt.Sprintf("The body, as an object and not a string. The gateway adds %q.", action.TicketField))
		delete(t.fields, "json_text")
	}

	if len(action.Params) == 0 { // some clients refuse a schema with an object that can have no members
		return t
	}

	params := fields{}
	var required []string
	for _, param := range action.Params {
		params[param.Name] = typed("string", "The value of {"+param.Name+"}.")
		if param.Required {
			required = append(required, param.Name)
		}
	}
	t.fields["params"] = params.schema(required)
	t.fields["params"].Description = "The parameters of " + strings.Join(action.Match, " or ") + "."
	if required != nil {
		t.required = []string{"params"}
	}
	return t
}

func describeAction(action api.Action) string {
	place := "lane " + action.Lane
	if action.Read {
		place = "a read"
	}
	return strings.TrimSpace(fmt.Sprintf("%s Calls %s on %s (%s; approval: %s).",
		action.Description, strings.Join(action.Match, " or "), action.Target, place, action.Approval))
}

func commonFields() fields {
	return fields{
		"reason":  typed("string", "Why the call is needed. The reviewer reads it."),
		"key":     typed("string", "A name for this request: the same key always gives the same ticket. Pass a new one to repeat a call on purpose."),
		"after":   {Type: "array", Items: &jsonschema.Schema{Type: "string"}, Description: "Refs of your earlier tickets that must succeed first."},
		"timeout": typed("string", `A limit for one attempt, such as "30s".`),
		"read":    typed("boolean", "Claims that the call changes nothing. It then always needs approval, but does not wait behind writes."),
	}
}

// callArguments are those of a tool that takes a ticket.
type callArguments struct {
	api.Request
	// JSONText lets a schema give "json" one type, which is all that some clients accept.
	JSONText string `json:"json_text"`
}

// submitAs returns the work of a tool that takes a ticket, for a named action or, if it is zero, for none.
func submitAs(action api.Action) func(context.Context, agentGateway, []byte) (answer, error) {
	return func(ctx context.Context, gateway agentGateway, arguments []byte) (answer, error) {
		given := callArguments{Request: api.Request{Action: action.Name}}
		if err := decode.JSON(arguments, &given); err != nil {
			return answer{}, err
		}
		if err := given.settleJSON(action); err != nil {
			return answer{}, err
		}
		given.After = slices.DeleteFunc(given.After, func(ref string) bool { return ref == "" })
		return submit(ctx, gateway, &given.Request)
	}
}

// settleJSON leaves the JSON body, if one was meant, in a.JSON. An empty one is a blank only where
// it cannot be the body.
func (a *callArguments) settleJSON(action api.Action) error {
	takesBody := func(pattern string) bool {
		return !strings.HasPrefix(pattern, "GET ") && !strings.HasPrefix(pattern, "HEAD ")
	}
	bodiless := !takesBody(a.Method+" ") || action.Name != "" && !slices.ContainsFunc(action.Match, takesBody)
	if isEmpty(a.JSON) && (bodiless || a.JSONText != "" || a.Body != "" || len(a.BodyBase64)+len(a.Form) > 0) {
		a.JSON = nil
	}
	switch kind := a.JSON.Kind(); {
	case kind != 0 && kind != '{' && kind != '[':
		return api.Errorf(http.StatusBadRequest,
			`"json" must be an object or an array, not a string or another single value; pass the JSON itself, unquoted, or put text in "body"`)
	case a.JSONText == "":
		return nil
	case kind != 0:
		return api.Errorf(http.StatusBadRequest, `"json" and "json_text" are both given; keep one`)
	}
	if a.JSON = jsontext.Value(strings.TrimSpace(a.JSONText)); !a.JSON.IsValid() {
		return api.Errorf(http.StatusBadRequest, `"json_text" is not valid JSON; correct it, or put other text in "body"`)
	}
	return nil
}

func submit(ctx context.Context, gateway agentGateway, request *api.Request) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	ticket, err := gateway.Submit(ctx, request)
	if err != nil {
		return answer{}, submitError(err, "look in list_tickets before you repeat the call")
	}
	return ticketAnswer(ticket, newKeyAdvice), nil
}

// submitError adds that no ticket was taken, or else the advice for when that is in doubt.
func submitError(err error, inDoubt string) error {
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status < http.StatusInternalServerError {
		return fmt.Errorf("%w (no ticket was taken)", err)
	}
	return fmt.Errorf("%w (%s)", err, inDoubt)
}
