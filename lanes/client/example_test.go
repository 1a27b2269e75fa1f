package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// An agent asks for two calls. The reviewer approves the second first, and it still goes second.
func Example() {
	ctx := context.Background()
	agent, err := client.New(client.FromEnv())
	if err != nil {
		log.Fatal(err)
	}
	reviewer, err := client.New(client.Options{URL: os.Getenv("INTURN_URL"), Token: os.Getenv("REVIEWER_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}

	var tickets []api.Ticket
	for _, body := range []string{`{"value": "A"}`, `{"value": "B"}`} {
		request := api.Request{Target: "docs", Method: "POST", Path: "/write", JSON: []byte(body)}
		ticket, err := agent.Submit(ctx, &request, client.SubmitOptions{})
		if err != nil {
			log.Fatal(err)
		}
		tickets = append(tickets, ticket)
	}

	second, err := reviewer.Approve(ctx, tickets[1].Ref, api.Decision{Digest: tickets[1].Digest})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(second.Ref, second.State, "waiting for", second.WaitingFor)
	if _, err := reviewer.Approve(ctx, tickets[0].Ref, api.Decision{Digest: tickets[0].Digest}); err != nil {
		log.Fatal(err)
	}

	for _, ticket := range tickets {
		ticket, err := agent.Wait(ctx, ticket.Ref, client.WaitOptions{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ticket.Ref, ticket.State, *ticket.Result.Body)
	}
	// Output:
	// release-prod:2 approved waiting for 1
	// release-prod:1 succeeded {"value": "A"}
	// release-prod:2 succeeded {"value": "B"}
}

// A key makes a submit safe to repeat, and belongs to one request.
func ExampleClient_Submit() {
	agent, err := client.New(client.FromEnv())
	if err != nil {
		log.Fatal(err)
	}
	for _, body := range []string{"minutes", "minutes", "other minutes"} {
		request := api.Request{Action: "write-note", Params: map[string]string{"id": "7"}, Body: body, Key: "monday"}
		ticket, err := agent.Submit(context.Background(), &request, client.SubmitOptions{Wait: 30 * time.Second})
		if problem, ok := errors.AsType[*api.Problem](err); ok {
			fmt.Println("refused:", problem.Status)
			continue
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ticket.Ref, ticket.State, "joined:", ticket.Joined)
	}
	// Output:
	// note-7:1 succeeded joined: false
	// note-7:1 succeeded joined: true
	// refused: 409
}

// A reviewer hears of a new card.
func ExampleClient_Watch() {
	ctx := context.Background()
	agent, err := client.New(client.FromEnv())
	if err != nil {
		log.Fatal(err)
	}
	reviewer, err := client.New(client.Options{URL: os.Getenv("INTURN_URL"), Token: os.Getenv("REVIEWER_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}

	changes, err := reviewer.Watch(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := agent.Submit(ctx, &api.Request{Target: "docs", Method: "DELETE", Path: "/drafts"}, client.SubmitOptions{}); err != nil {
		log.Fatal(err)
	}
	for change, err := range changes {
		if err != nil {
			log.Fatal(err)
		}
		if change.Lane.Lane == "docs" && len(change.Cards) > 0 {
			fmt.Println(change.Cards[0].Ref, change.Cards[0].State)
			break
		}
	}
	// Output: docs:1 pending
}
