package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// retryLane is where clients without keys repeat one write, so that only the gateway's rule for
// repeats tells a retry from a new call.
const retryLane = "retries"

// success is what a client was told. Its ref is empty if it heard of no success.
type success struct {
	ref     string
	inDoubt bool
}

// retryingClients returns a client for each front end that joins repeats.
func (l *load) retryingClients() []func(context.Context) success {
	if l.setup.ssh {
		return []func(context.Context) success{l.writeOverMCP}
	}
	return []func(context.Context) success{l.writeOverMCP, l.writeThroughProxy}
}

// keepRetrying writes until ctx ends. It gives up on every other call at some point on its way,
// before the ticket, during the send or with the answer unread.
func (l *load) keepRetrying(ctx context.Context, random *rand.Rand, write func(context.Context) success) {
	took := 10 * time.Millisecond
	for ctx.Err() == nil {
		patience := rig.Patience
		if random.IntN(2) == 0 {
			patience = time.Duration(random.Int64N(int64(took)))
		}
		began := time.Now()
		try, cancel := context.WithTimeout(ctx, patience)
		told := write(try)
		cancel()
		if told.ref != "" {
			took = time.Since(began)
			l.mu.Lock()
			l.told, l.touched[retryLane] = append(l.told, told), true
			l.mu.Unlock()
		}
	}
}

func (l *load) writeThroughProxy(ctx context.Context) success {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.URL+"/t/sys/allow/"+retryLane, strings.NewReader("+1"))
	l.must(err)
	response, err := l.httpClient().Do(request)
	if err != nil {
		return success{}
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		return success{}
	}
	return success{response.Header.Get("Inturn-Ref"), response.Header.Get("Inturn-Joined-In-Doubt") != ""}
}

func (l *load) writeOverMCP(ctx context.Context) success {
	transport := &mcp.StreamableClientTransport{Endpoint: l.URL + "/mcp", HTTPClient: l.httpClient(), MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "retrying"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return success{}
	}
	defer session.Close()
	arguments := l.request("", retryLane, "+1")
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "allow", Arguments: arguments})
	if err != nil || result.StructuredContent == nil {
		return success{}
	}
	var ticket api.Ticket
	encoded, err := json.Marshal(result.StructuredContent)
	l.must(err)
	l.must(json.Unmarshal(encoded, &ticket))
	if ticket.State != lanes.Succeeded {
		return success{}
	}
	return success{ticket.Ref, ticket.JoinedInDoubt}
}

func (l *load) httpClient() *http.Client { return &http.Client{Transport: bearer(l.Token(rig.AgentB))} }

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", fmt.Sprint("Bearer ", b))
	return http.DefaultTransport.RoundTrip(r)
}

// checkSuccesses finds a success that was told to a client and is not an arrival of its own.
func (l *load) checkSuccesses() {
	arrived, heard := l.target.Tickets(retryLane), map[string]bool{}
	for _, told := range l.told {
		ref, err := api.ParseRef(told.ref)
		l.must(err)
		if !slices.Contains(arrived, ref.Ticket) {
			l.t.Errorf("a client was told that %s succeeded, and it never arrived", ref)
		}
		if heard[told.ref] && !told.inDoubt {
			l.t.Errorf("two calls were told of the one arrival of %s", ref)
		}
		heard[told.ref] = true
	}
}

func (l *load) successes() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.told)
}
