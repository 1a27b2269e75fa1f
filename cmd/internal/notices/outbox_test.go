package notices

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/config"
)

type fixedSettings struct {
	receivers []config.Notice
	secrets   map[string]string
}

func (s fixedSettings) Config() *config.Config { return &config.Config{Notices: s.receivers} }

func (s fixedSettings) Vault(name string) ([]byte, error) { return []byte(s.secrets[name]), nil }

func slackAt(vaultName string) config.Notice {
	return config.Notice{Slack: &config.Secret{Vault: vaultName}}
}

func TestASilentReceiverHoldsUpNoOtherAndItsQueueIsBounded(t *testing.T) {
	over, heard := make(chan struct{}), make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-over }))
	defer silent.Close()
	defer close(over)
	healthy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard <- struct{}{} }))
	defer healthy.Close()

	var log bytes.Buffer
	o := newOutbox(fixedSettings{
		[]config.Notice{slackAt("silent"), slackAt("healthy")}, map[string]string{"silent": silent.URL, "healthy": healthy.URL},
	}, "", slog.New(slog.NewTextHandler(&log, nil)))
	for range queueLength + 10 {
		o.send([]notice{{kind: config.NoticeCard}})
		<-heard
	}
	o.close()
	if said := log.String(); !strings.Contains(said, `are dropped" receiver=1`) || strings.Contains(said, "receiver=2") {
		t.Errorf("log: %s", said)
	}
}

func TestOnlyWhatCouldGoBetterIsTriedAgainAndNoErrorHoldsTheURL(t *testing.T) {
	statuses := map[string]int{"ok": 204, "busy": 429, "broken": 502, "gone": 410, "moved": 307}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, answers := statuses[r.URL.Query().Get("hush")]
		if !answers {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/?hush=ok")
		w.WriteHeader(status)
	}))
	defer receiver.Close()

	for address, want := range map[string]struct{ again, fails bool }{
		receiver.URL + "?hush=ok": {}, receiver.URL + "?hush=busy": {true, true}, receiver.URL + "?hush=broken": {true, true},
		receiver.URL + "?hush=gone": {false, true}, receiver.URL + "?hush=moved": {false, true},
		receiver.URL + "?hush=cut": {true, true}, "hush": {false, true}, receiver.URL + "hush": {false, true},
	} {
		s := sender{receiver: slackAt("url"), vault: fixedSettings{secrets: map[string]string{"url": address}}.Vault}
		again, err := s.attempt(t.Context(), &notice{})
		if again != want.again || (err != nil) != want.fails || err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: again %t, error %v", address, again, err)
		}
	}
}
