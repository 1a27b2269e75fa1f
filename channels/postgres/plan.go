package postgres

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/postgres/statement"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// maxPlans is how many of a call's statements a preview plans.
const maxPlans = 10

// actionKeys are the keys in inturn.yaml that only a PostgreSQL target's actions have.
type actionKeys struct {
	Preview *previewKeys `json:"preview,omitzero" jsonschema:"Show the plan of each statement on the card."`
}

type previewKeys struct {
	Plan    *bool           `json:"plan,omitzero" jsonschema:"Over PostgreSQL, the preview is the statements' plan. Default: true."`
	When    string          `json:"when,omitzero"`
	Timeout events.Duration `json:"timeout,omitzero"`
}

func (keys *previewKeys) read(at yamlfile.Pos, a *channels.Action) *probe.Preview {
	if keys == nil || keys.Plan != nil && !*keys.Plan {
		return nil
	}
	return probe.PreviewKeys{When: keys.When, Timeout: keys.Timeout}.NewPreview(at, a, &info, nil, plan)
}

// plan has each statement explained as a select of its own, so in a read-only transaction that is
// rolled back. With its options in brackets, EXPLAIN takes no more from the agent's text.
func plan(t probe.Ticket) (probe.Prediction, error) {
	var call api.SQL
	if err := json.Unmarshal(t.Call.Payload, &call); err != nil {
		return probe.Prediction{}, err
	}
	var out strings.Builder
	prediction, statements := probe.Prediction{Basis: events.FromPlan}, statementsOf(&call)
	for i, sql := range statements[:min(len(statements), maxPlans)] {
		if len(statements) > 1 {
			fmt.Fprintf(&out, "-- %s\n", labelOf(&call, i))
		}
		lines, err := explain(t, api.SQL{Select: sql, Args: call.Args})
		if prediction.Content = []byte(out.String() + lines); err != nil {
			return prediction, fmt.Errorf("%s could not be planned: %w", labelOf(&call, i), err)
		}
		out.WriteString(lines)
	}
	if len(statements) > maxPlans {
		prediction.Remark = fmt.Sprintf("Only the first %d statements are planned.", maxPlans)
	} else if len(statements) > 1 {
		prediction.Remark = "Each statement is planned as if the others had not run."
	}
	return prediction, nil
}

func explain(t probe.Ticket, call api.SQL) (string, error) {
	if !statement.Parse(call.Select).HasPlan() {
		return "(this kind of statement has no plan)\n", nil
	}
	call.Select = "explain (analyze false) " + call.Select
	payload, err := json.Marshal(&call)
	if err != nil {
		return "", err
	}
	result, err := t.Send(events.Call{Channel: info.Name, Payload: payload})
	if err != nil {
		return "", err
	}
	var answer struct {
		Rows [][1]string `json:"rows"`
	}
	var lines strings.Builder
	err = json.Unmarshal(result.Payload, &answer)
	for _, row := range answer.Rows {
		lines.WriteString(row[0] + "\n")
	}
	return lines.String(), err
}
