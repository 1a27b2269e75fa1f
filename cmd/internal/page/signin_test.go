package page_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/client"
)

type headers = map[string]string

type answer struct {
	status int
	header http.Header
	body   string
}

func (d *desk) call(method, path, body string, sets ...headers) answer {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.URL+path, strings.NewReader(body))
	check(d.t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, set := range sets {
		for name, value := range set {
			request.Header.Set(name, value)
		}
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(d.t, err)
	defer response.Body.Close()
	said, err := io.ReadAll(response.Body)
	check(d.t, err)
	return answer{response.StatusCode, response.Header, string(said)}
}

// signIn returns the headers of a browser that is signed in.
func (d *desk) signIn(field, secret string) (cookie, key headers) {
	d.t.Helper()
	got := d.call("POST", "/ui/session", `{"`+field+`":"`+secret+`"}`)
	var body struct {
		Key string `json:"key"`
	}
	check(d.t, json.Unmarshal([]byte(got.body), &body))
	pair, attributes, _ := strings.Cut(got.header.Get("Set-Cookie"), "; ")
	equal(d.t, attributes, "Path=/; HttpOnly; SameSite=Strict")
	return headers{"Cookie": pair}, headers{"Inturn-Page-Key": body.Key}
}

func TestOnlyThePageItselfCanDecide(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	cookie, key := d.signIn("token", d.Token(lead))
	_, otherKey := d.signIn("token", d.Token(onCall))
	const approve = "/ui/v1/tickets/release-prod:1/approve"
	for name, c := range map[string]struct {
		method, path string
		sets         []headers
		want         int
	}{
		"no sign-in":       {"POST", approve, nil, 401},
		"the cookie alone": {"POST", approve, []headers{cookie}, 401},
		"the key alone":    {"POST", approve, []headers{key}, 401},
		"another's key":    {"POST", approve, []headers{cookie, otherKey}, 401},
		"cookie on /v1":    {"POST", "/v1/tickets/release-prod:1/approve", []headers{cookie, key}, 401},
		"another site":     {"POST", approve, []headers{cookie, key, {"Sec-Fetch-Site": "cross-site"}}, 403},
		"another port":     {"POST", approve, []headers{cookie, key, {"Sec-Fetch-Site": "same-site"}}, 403},
		"another origin":   {"POST", approve, []headers{cookie, key, {"Origin": "https://other.example"}}, 403},
		"another host":     {"POST", approve, []headers{cookie, key, {"Host": "other.example"}}, 403},
		"a GET":            {"GET", approve, []headers{cookie, key}, 405},
		"a HEAD":           {"HEAD", approve, []headers{cookie, key}, 405},
		"a new token":      {"POST", "/ui/v1/tokens", []headers{cookie, key}, 404},
		"a new link":       {"POST", "/v1/logins", []headers{cookie, key}, 401},
		"an agent's link":  {"POST", "/v1/logins", []headers{{"Authorization": "Bearer " + d.Token(rig.AgentA)}}, 403},
	} {
		if got := d.call(c.method, c.path, "", c.sets...); got.status != c.want {
			t.Errorf("%s: got %d %s, want %d", name, got.status, got.body, c.want)
		}
	}
	for body, want := range map[string]int{
		`{"token":"` + d.Token(rig.AgentA) + `"}`: 403, `{"token":"wrong"}`: 401, `{"code":"wrong"}`: 401, `{}`: 401, `{`: 400,
		strings.Repeat(" ", 9000): 413,
	} {
		equal(t, d.call("POST", "/ui/session", body).status, want)
	}
	equal(t, d.ticket("release-prod:1").State, lanes.Pending)

	equal(t, d.call("POST", approve, "", cookie, key).status, 200)
	equal(t, d.call("DELETE", "/ui/session", "", cookie, key).status, 204)
	equal(t, d.call("GET", "/ui/v1/lanes", "", cookie, key).status, 401)
	check(t, d.Restart(t.Context()))
	equal(t, d.call("GET", "/ui/v1/lanes", "", d.forNewPort(cookie), key).status, 401)
}

// forNewPort renames a cookie for the port on which a restarted gateway listens.
func (d *desk) forNewPort(cookie headers) headers {
	_, value, _ := strings.Cut(cookie["Cookie"], "=")
	return headers{"Cookie": "inturn" + d.URL[strings.LastIndex(d.URL, ":")+1:] + "=" + value}
}

func TestThePageCannotBeFramedAndNamesNoOtherSite(t *testing.T) {
	d := newDesk(t, "public_url: https://gateway.example")
	got := d.call("GET", "/", "", headers{"Host": "gateway.example"})
	policy := got.header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "frame-ancestors 'none'") || !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy %q", policy)
	}
	for _, link := range regexp.MustCompile(`(?:href|src)="([^#"]+)"`).FindAllStringSubmatch(got.body, -1) {
		equal(t, d.call("GET", "/"+link[1], "").status, 200)
	}
	equal(t, d.call("GET", "/", "", headers{"If-None-Match": got.header.Get("ETag")}).status, 304)

	login, err := d.Client(lead).Login(t.Context())
	check(t, err)
	code, public := strings.CutPrefix(login.URL, "https://gateway.example/#/login/")
	equal(t, public, true)
	behindProxy := d.call("POST", "/ui/session", `{"code":"`+code+`"}`, headers{"Host": "gateway.example", "Origin": "https://gateway.example"})
	equal(t, strings.Contains(behindProxy.header.Get("Set-Cookie"), "; Secure"), true)
}

func TestALinkWorksOnceAndRevocationEndsItsPage(t *testing.T) {
	d := newDesk(t)
	token := d.guest("guest")
	guest, err := client.New(client.Options{URL: "unix://" + d.Socket, Token: token})
	check(t, err)
	defer guest.Close()
	login, err := guest.Login(t.Context())
	check(t, err)
	unused, err := guest.Login(t.Context())
	check(t, err)

	b := newTab(t)
	b.do(chromedp.Navigate(login.URL)) // as a scanner that runs scripts would
	b.awaitFocus("#sign-in")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(login.URL))
	b.awaitFocus("#sign-in")
	b.press(kb.Enter)
	b.see("#reviewer", "guest")
	kept := evaluate[string](b, "location.href + document.cookie + JSON.stringify(localStorage)")
	if strings.Contains(kept, token) || strings.Contains(kept, "login") || evaluate[string](b, "document.cookie") != "" {
		t.Errorf("scripts can read %q", kept)
	}

	redeem := func(link string) int {
		return d.call("POST", "/ui/session", `{"code":"`+strings.TrimPrefix(link, d.URL+"/#/login/")+`"}`).status
	}
	equal(t, redeem(login.URL), 401)
	check(t, d.Client(lead).RevokeToken(t.Context(), "guest"))
	b.awaitFocus("#token")
	equal(t, redeem(unused.URL), 401)
}
