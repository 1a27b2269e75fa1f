package interop

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestATargetBehindTinyproxy(t *testing.T) {
	t.Parallel()
	if os.Getenv("CI") != "true" {
		byHand(t, "tinyproxy")
	}
	api := http.NewServeMux()
	api.Handle("PUT /answered", answer(http.StatusOK, "{}"))
	api.HandleFunc("PUT /lost", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	web, port := newTLSService(t, api), freePort(t)
	s := initStock(t, "--url", web.target.URL, "--ca", web.cert, "--token-env", "CREDENTIAL")
	startQuietly(t, "tinyproxy", "-d", "-c", writeFile(t, s.path("tinyproxy.conf"), fmt.Sprintf("Listen 127.0.0.1\nPort %d\nBasicAuth inturn right-password\n", port)))
	await(t, func() (string, error) { return "", dial(t, port) })

	config, err := os.ReadFile(s.path("inturn.yaml"))
	check(t, err)
	people, _, _ := strings.Cut(string(config), "\ntargets:")
	writeFile(t, s.path("inturn.yaml"), people+fmt.Sprintf(`
targets:
  api:
    url: %s
    ca: %s
    proxy: http://127.0.0.1:%d
    credential: {bearer: {env: CREDENTIAL}, proxy: {user: inturn, password: {file: ./password}}}
actions:
  put: {target: api, match: PUT /, approval: allow, attempts: 1}
`, web.target.URL, web.cert, port))
	writeFile(t, s.path("password"), "wrong-password")
	s.start("CREDENTIAL=" + credential)
	put := func(path string) string {
		return call[ticket](s.gateway, s.agent, http.MethodPost, s.URL+"/v1/tickets?wait=1m", fmt.Sprintf(`{"target": "api", "method": "PUT", "path": %q}`, path)).State
	}

	equal(t, "a write that the proxy refuses", put("/answered"), "failed")
	writeFile(t, s.path("password"), "right-password")
	equal(t, "a write", put("/answered"), "succeeded")
	equal(t, "a write whose answer is lost", put("/lost"), "unknown")
	equal(t, "arrivals", web.writtenTickets(), []string{"2", "3"})
}
