package drill_test

import (
	"crypto/sha256"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// toyBinary returns an inturn whose serve is the toy, played by this test's own executable.
func toyBinary(t *testing.T, fault string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf("#!/bin/sh\n[ $1 = serve ] && TOY_FAULT=%s exec '%s' \"$@\"\nexec '%s' \"$@\"\n", fault, self, rigtest.Binary(t))
	path := filepath.Join(t.TempDir(), "inturn")
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMain(m *testing.M) {
	if fault := os.Getenv("TOY_FAULT"); fault != "" {
		log.Fatal(serveToy(fault, os.Args[len(os.Args)-1]))
	}
	m.Run()
}

func serveToy(fault, configPath string) (err error) {
	g := &toy{fault: fault}
	if g.config, err = config.Load(configPath); err != nil {
		return err
	}
	if g.set, err = channels.New(g.config.Channels(), nil); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", g.config.Listen)
	if err != nil {
		return err
	}
	fmt.Printf("{\"url\":\"http://%s\"}\n", listener.Addr())
	return http.Serve(listener, g.routes())
}

func (g *toy) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && r.URL.Query().Has("wait") {
				time.Sleep(20 * time.Millisecond) // a short wait, after which the client asks again
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			_ = json.MarshalWrite(w, answer(r)) // the drill kills agents that still wait
		})
	}
	route("POST /v1/tickets", func(r *http.Request) any {
		var request api.Request
		orExit(json.UnmarshalRead(r.Body, &request))
		t, err := g.submit(g.caller(r), &request)
		orExit(err)
		return t.Ticket
	})
	route("GET /v1/tickets/{ref}", func(r *http.Request) any { return g.ticket(r).Ticket })
	route("POST /v1/tickets/{ref}/{verb}", func(r *http.Request) any {
		g.decide(g.ticket(r), r.PathValue("verb"))
		return g.ticket(r).Ticket
	})
	route("GET /v1/cards", func(*http.Request) any {
		var page api.Cards
		for _, t := range g.tickets {
			if t.State.Open() {
				page.Cards = append(page.Cards, t.Ticket)
			}
		}
		return page
	})
	route("GET /v1/lanes", func(*http.Request) any {
		return api.Lanes{Lanes: []api.Lane{{Lane: g.journal[0].Lane, Position: uint64(len(g.journal))}}}
	})
	route("GET /v1/activity", func(*http.Request) any { return api.Activity{Events: g.journal} })
	return mux
}

func (g *toy) caller(r *http.Request) string {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))))
	return g.config.Tokens[slices.IndexFunc(g.config.Tokens, func(t events.Token) bool { return t.SHA256 == hash })].Name
}

func (g *toy) ticket(r *http.Request) *toyTicket {
	ref, err := api.ParseRef(r.PathValue("ref"))
	orExit(err)
	return g.tickets[ref.Ticket-1]
}

func orExit(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
