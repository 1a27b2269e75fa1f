package demo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	commands = "approve N, reject N or cancel N"
	// pagePoll is how soon the prompt notices a decision made on the review page.
	pagePoll = 200 * time.Millisecond
)

// review has the cards decided until none is left.
func (d *demo) review(ctx context.Context, in io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var typed <-chan string
	if in == nil {
		d.say("\nThe reviewer approves the second card first.")
	} else {
		login, err := d.gateway.Client(rig.Reviewer).Login(ctx)
		if err != nil {
			return err
		}
		d.say("\nYou are the reviewer. Try the second card first: Enter takes the suggestion.")
		d.say("Type %s, or decide on the review page:\n%s", commands, login.URL)
		typed = readLines(ctx, in)
	}
	for {
		cards, err := d.restingCards(ctx)
		if err != nil || len(cards) == 0 {
			return err
		}
		d.show(cards)
		err = d.ask(ctx, typed, cards)
		if problem, refused := errors.AsType[*api.Problem](err); refused && in != nil {
			d.say("%s", problem.Detail)
		} else if err != nil {
			return err
		}
	}
}

// restingCards returns the cards once the lane is empty or waits for a decision.
func (d *demo) restingCards(ctx context.Context) (cards []api.Ticket, err error) {
	err = rig.Await(ctx, "the approved calls to be sent", func() (bool, error) {
		cards, err = d.gateway.Cards(ctx, lane)
		return len(cards) == 0 || cards[0].State == lanes.Pending, err
	})
	return cards, err
}

func (d *demo) show(cards []api.Ticket) {
	d.say("")
	for _, card := range cards {
		d.say("  card %s", rig.Standing(card))
	}
	if arrived := d.docs.Tickets(lane); len(arrived) > 0 {
		d.say("  the target has received ticket %d", arrived[0])
	} else {
		d.say("  the target has received nothing")
	}
}

// ask prompts for one decision and makes it. It returns early if the cards change meanwhile.
func (d *demo) ask(ctx context.Context, typed <-chan string, cards []api.Ticket) error {
	var suggestion string
	for _, card := range cards {
		if card.State == lanes.Pending {
			suggestion = fmt.Sprintf("approve %d", card.Ticket)
		}
	}
	if typed == nil {
		d.say("\nreviewer> %s", suggestion)
		return d.decide(ctx, suggestion)
	}
	fmt.Fprintf(d.out, "\nreviewer [%s]> ", suggestion)
	for {
		select {
		case line := <-typed:
			return d.decide(ctx, cmp.Or(strings.TrimSpace(line), suggestion))
		case <-time.After(pagePoll):
		}
		now, err := d.gateway.Cards(ctx, lane)
		if err != nil || !slices.EqualFunc(cards, now, func(a, b api.Ticket) bool { return a.State == b.State }) {
			d.say("")
			return err
		}
	}
}

func (d *demo) decide(ctx context.Context, command string) error {
	reviewer := d.gateway.Client(rig.Reviewer)
	verbs := map[string]func(context.Context, string, api.Decision) (api.Ticket, error){
		"approve": reviewer.Approve, "reject": reviewer.Reject, "cancel": reviewer.Cancel,
	}
	words := strings.Fields(strings.ToLower(command))
	if len(words) != 2 || verbs[words[0]] == nil {
		d.say("Type %s.", commands)
		return nil
	}
	_, err := verbs[words[0]](ctx, lane+":"+strings.TrimPrefix(words[1], lane+":"), api.Decision{})
	return err
}

// readLines sends each line of in, and is closed at its end.
func readLines(ctx context.Context, in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}
