package page_test

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// deployment returns a Kubernetes Deployment as minified JSON.
func deployment(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/deployment.json")
	check(t, err)
	return strings.TrimSpace(string(text))
}

func withBody(mediaType, body string) api.Request {
	return api.Request{Target: "docs", Method: "POST", Path: "/upload", Headers: map[string]string{"Content-Type": mediaType}, BodyBase64: []byte(body)}
}

func TestAgentTextIsShownWholeAndStaysText(t *testing.T) {
	const (
		forged = "a\u202eb\u200bc\x1b[2K\n<img src=x onerror=alert(1)>"
		first  = `a\u202eb\u200bc\x1b[2K`
		second = "<img src=x onerror=alert(1)>"
	)
	d := newDesk(t)
	agent := d.Client(rig.AgentA)
	d.submit(agent, api.Request{Target: "web1", Command: "echo " + forged, Stdin: forged, Reason: forged})
	d.submit(agent, api.Request{Target: "web1", Command: "echo ok" + strings.Repeat(" ", 5000) + "; rm -r /srv", Stdin: strings.Repeat("line\n", 499) + "last"})
	b := d.browse(lead)

	b.open("web1:1")
	equal(t, b.texts(".line"), []string{"echo " + first, second, first, second})
	equal(t, b.texts(".prose"), []string{first + `\n` + "\n" + second})
	equal(t, b.texts(row("web1:1")+" .call"), []string{"echo " + first + `\n` + second})
	b.absent("#views img")
	b.press("a")
	arrivals, err := d.web1.Await(t.Context(), 1)
	check(t, err)
	equal(t, []string{arrivals[0].Command, string(arrivals[0].Stdin)}, []string{"echo " + forged, forged})

	b.open("web1:2")
	b.see(".ticket", "echo ok5,000 spaces; rm -r /srv", "Show 999 hidden characters in 200 lines")
	b.press("e")
	b.absent(".unfold")
	equal(t, b.texts(".line")[500], "last")
	b.click(".refold:not([hidden])")
	b.see(".ticket", "Show 999 hidden characters in 200 lines")

	b.press("3")
	b.see("#event-rows", `echo a\u202eb\u200bc\x1b[2K\n<img`, "more characters")
}

func TestRequestsCanBeRead(t *testing.T) {
	d := newDesk(t)
	b := d.browse(lead)
	show := func(request api.Request) {
		t.Helper()
		ref := d.submit(d.Client(rig.AgentA), request).Ref
		b.visit("#/tickets/" + ref)
		b.see(ticket(ref), "Needs a decision")
	}

	show(post("/write", deployment(t)))
	equal(t, b.texts(".line")[:4], []string{"{", `  "apiVersion": "apps/v1",`, `  "kind": "Deployment",`, `  "metadata": {`})
	b.absent(".unfold")
	b.click("button.exact")
	equal(t, b.texts("pre.exact"), []string{deployment(t)})

	show(withBody("multipart/form-data; boundary=B", "--B\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\ndispute_evidence\r\n"+
		"--B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.png\"\r\n\r\n\x89PNG\x00\x00\x00\x01\r\n--B--\r\n"))
	b.see(".section:last-child .fields", "purpose", "dispute_evidence", `filename="a.png"`, "00000000  89 50 4e 47 00 00 00 01", ".PNG....", "Download")

	show(api.Request{Target: "web1", Command: "sh", StdinBase64: []byte("echo caf\xe9 € 😀\nexit 0\n")})
	equal(t, b.texts(".line"), []string{"sh", `echo caf\xe9 € 😀`, "exit 0"})
	equal(t, b.texts(".ticket .escape"), []string{`\xe9`})

	show(withBody("application/x-www-form-urlencoded", `real=a%0Ab&spelt=a%5Cnb`))
	equal(t, b.texts(".section:last-child dd pre"), []string{`a\n` + "\nb", `a\nb`})
	equal(t, b.texts(".ticket .escape"), []string{`\n`})

	show(withBody("application/vnd.kubernetes.protobuf", "k8s\x00\x0a\x15\x0a\x07apps/v1\x12\x0aDeployment\x12\x02\x0a\x00"))
	b.see(".ticket", "a Kubernetes Deployment (apps/v1) in protobuf, which cannot be read here", "00000010  ")

	show(api.Request{Target: "web1", Command: "cat", StdinBase64: []byte{0, 0xff, 0xfe, 0x80}})
	evaluate[chromedp.Void](b, `{ const real = URL.createObjectURL; URL.createObjectURL = (blob) => real(window.saved = blob) }`)
	b.click(".download")
	equal(t, evaluate[[]int](b, "saved.bytes().then(bytes => [...bytes])"), []int{0, 0xff, 0xfe, 0x80})
}

func TestATicketStaysOpenAndShowsItsAnswer(t *testing.T) {
	d := newDesk(t)
	d.docs.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Status: http.StatusUnprocessableEntity, Body: []byte(`{"error":"no such version"}`)}
	})
	d.write("A", "B")
	b := d.browse(lead)
	b.open(release(1))
	b.click(".go")
	b.see(ticket(release(1)), "Failed", "The target answered with HTTP 422.", `"error": "no such version"`)

	d.cancel(release(2), "")
	b.visit("#/tickets/" + release(2))
	b.do(chromedp.Reload())
	b.see(ticket(release(2))+" .earlier", "1 failed", "POST /write")
	for link, message := range map[string]string{
		"#/tickets": "This link names no ticket", "#/tickets/%": "This link names no ticket", "#/tickets/" + release(9): "there is no ticket",
	} {
		b.visit("#/lanes")
		b.see("#detail", "All decided")
		b.visit(link)
		b.see("#detail", message)
	}
}

func TestAQuorumNamesEveryVoterAndRepeatsAndClaimedReadsAreFlagged(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentA), refund)
	d.submit(d.Client(rig.AgentA), refund)
	d.submit(d.Client(rig.AgentA), api.Request{Target: "web1", Command: "uptime", Read: true})
	b := d.browse(onCall)
	b.open("customer-7:1")
	b.see(".ticket", "0 of 2 approvals", "it needs 1 other reviewer", "late & torn")
	b.click(".go")
	b.see(".ticket", "1 of 2 approvals", "Approved by on-call.", "You approved")
	b.see("#status", "2 tickets to decide")
	d.wantArrivals("customer-7")
	_, err := d.Client(lead).Approve(t.Context(), "customer-7:1", api.Decision{Reason: "checked the order"})
	check(t, err)
	b.see(".ticket", "Succeeded", "Approved by on-call and release-lead.")
	b.see(".story", "on-call via page", "release-lead via http", "checked the order")

	b.press("n")
	b.see(ticket("customer-7:2"), "Possible repeat. customer-7:1 was open with the same call.")
	b.press("n")
	b.see(ticket("_read-web1:1"), "approve it only if it changes nothing")
}

func TestAcceptedWorkIsNotShownAsDone(t *testing.T) {
	d := newDesk(t)
	var done atomic.Bool
	d.docs.Handle(func(a target.Arrival) target.Answer {
		switch {
		case a.Method == http.MethodPost:
			return target.Answer{Status: http.StatusAccepted, Header: http.Header{"Location": {"/jobs/1"}}}
		case done.Load():
			return target.Answer{Body: []byte(`{"status":"done"}`)}
		default:
			return target.Answer{Body: []byte(`{"status":"building"}`)}
		}
	})
	d.write("A")
	d.submit(d.Client(rig.AgentA), post("/deploys", "{}"))
	d.approve("deploys:1", release(1))
	b := d.browse(lead)
	b.open("deploys:1")
	b.see(".ticket", "Accepted, not finished", "The target reports “building”.")
	done.Store(true)
	b.see(".ticket", "Succeeded", "The target reported “done”.")

	b.open(release(1))
	b.see(`.ticket[data-look="dispatched"]`, "Accepted, not finished", "HTTP 202 and may still be at work")
}

func TestNotificationsAndALateApproval(t *testing.T) {
	d := newDesk(t)
	b := d.browse(lead)
	// A headless browser shows no notifications, and its page always has the focus.
	evaluate[chromedp.Void](b, `window.told = []; document.hasFocus = () => false;
		Notification = class {
			static permission = "granted";
			static requestPermission = async () => "granted";
			constructor(title, {body}) { told.push(title + " / " + body) }
		}`)
	b.click("#notify")
	b.see(`#notify[aria-pressed="true"]`)
	d.docs.LoseAnswer(target.Any)
	d.write("A")
	d.approve(release(1))
	b.see("#status", "1 lane held")
	d.submit(d.Client(rig.AgentB), post("/hurry", "{}"))
	b.open("hurry:1")
	b.see(".ticket", "Expired", "It was never sent.")
	b.absent(".go")
	equal(t, evaluate[[]string](b, "told.slice(0, 3)"), []string{
		"release-prod:1 needs a decision / agent-a → docs: POST /write",
		"release-prod is held by 1 / agent-a → docs: POST /write",
		"hurry:1 needs a decision / agent-b → docs: POST /hurry",
	})
	b.press("?")
	b.see("dialog", "Approve the open ticket")
	b.press(kb.Escape)
}
