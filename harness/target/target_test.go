package target_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/harness/target"
)

// sender makes one call and reports whether it was answered.
type sender func(lane, ticket string) bool

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func overHTTP(t *testing.T) (*target.Recorder, sender) {
	web, err := target.StartHTTP()
	check(t, err)
	t.Cleanup(web.Close)
	return web.Recorder, func(lane, ticket string) bool {
		request, _ := http.NewRequest(http.MethodPost, web.URL+"/write?x=1", strings.NewReader("in\n"))
		request.Header = http.Header{"Inturn-Lane": {lane}, "Inturn-Ticket": {ticket}, "Inturn-Attempt": {"1"}}
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		return err == nil && response.Body.Close() == nil
	}
}

func overSSH(t *testing.T) (*target.Recorder, sender) {
	host, err := target.StartSSH()
	check(t, err)
	t.Cleanup(host.Close)
	keyFile, hostsFile, err := host.WriteFiles(t.TempDir())
	check(t, err)
	key, readErr := os.ReadFile(keyFile)
	signer, keyErr := ssh.ParsePrivateKey(key)
	hostKeys, hostsErr := knownhosts.New(hostsFile)
	check(t, readErr, keyErr, hostsErr)
	client, err := ssh.Dial("tcp", host.Addr, &ssh.ClientConfig{Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: hostKeys})
	check(t, err)
	return host.Recorder, func(lane, ticket string) bool {
		session, err := client.NewSession()
		if err != nil {
			return false
		}
		session.Stdin = strings.NewReader("in\n")
		return errors.Join(session.Setenv("INTURN_LANE", lane), session.Setenv("INTURN_TICKET", ticket),
			session.Setenv("INTURN_ATTEMPT", "1"), session.Run("deploy now")) == nil
	}
}

func TestRecorder(t *testing.T) {
	for call, start := range map[string]func(*testing.T) (*target.Recorder, sender){
		`method=POST path=/write?x=1 body="in\n"`: overHTTP,
		`command="deploy now" stdin="in\n"`:       overSSH,
	} {
		recorder, send := start(t)
		release := recorder.Hold(target.Ticket("a", 1))
		var held sync.WaitGroup
		var answered [5]bool
		held.Go(func() { answered[0] = send("a", "1") })
		_, err := recorder.Await(t.Context(), 1)
		check(t, err)
		answered[1], answered[2] = send("a", "2"), send("b c", "1")
		release()
		held.Wait()
		recorder.LoseAnswer(target.InLane("d"))
		answered[3], answered[4] = send("a", "3"), send("d", "1")

		if want := [5]bool{true, true, true, true, false}; answered != want {
			t.Errorf("answered: got %v, want %v", answered, want)
		}
		want := strings.ReplaceAll(`ticket=1 lane=a attempt=1 CALL
ticket=2 lane=a attempt=1 CALL overlapped=true
ticket=1 lane="b c" attempt=1 CALL
ticket=3 lane=a attempt=1 CALL
ticket=1 lane=d attempt=1 CALL
`, "CALL", call)
		if diff := cmp.Diff(want, regexp.MustCompile(` time=\S+`).ReplaceAllString(recorder.Log(), "")); diff != "" {
			t.Errorf("log (-want +got):\n%s", diff)
		}
		if overlaps := recorder.Overlaps(); len(overlaps) != 1 || overlaps[0].Ticket != 2 {
			t.Errorf("overlaps: got %v, want ticket 2", overlaps)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := recorder.Await(ended, 6); err == nil || !strings.Contains(err.Error(), "5 of 6") {
			t.Errorf("waiting for a sixth: got %v", err)
		}
	}
}
