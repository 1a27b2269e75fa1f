package interop

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAllowedReadsHoldNoEmbeddedSecret(t *testing.T) {
	t.Parallel()
	const secret = "Hidden0123456789abcdefghi"
	for preset, body := range map[string]string{
		"stripe": `{"metadata": {"my_secret_name": "kept"}, "source": {"client_secret": "SECRET",
			"redirect": {"url": "https://hooks.stripe.com/redirect/authenticate/src_1?client_secret=src_client_secret_SECRET"}},
			"last_finalization_error": {"payment_intent": {"client_secret": "SECRET"}, "setup_intent": {"client_secret": null}}}`,
		"github": `{"temp_clone_token":"SECRET","parent":{"temp_clone_token":""},"patch":"+ get(\"/a?token=kept\")",
			"download_url":"https://git.example.com/raw/o/r/main/a?token=SECRET",
			"body_html":"<img src=\"https://raw.githubusercontent.com/o/r/main/a.png?token=SECRET\">"}`,
	} {
		s := newService(t, preset, plain, answer(http.StatusOK, strings.ReplaceAll(body, "SECRET", secret)))
		got := call[jsontext.Value](s.gateway, s.agent, http.MethodGet, s.URL+"/t/"+preset+"/v1/things/1", "")
		equal(t, preset, string(got), strings.ReplaceAll(body, "SECRET", "[redacted]"))
	}
}

func TestAReviewerCanReleaseAnEmbeddedSecret(t *testing.T) {
	t.Parallel()
	const body = `{"client_secret": "pi_1_secret_Hidden0123456789abcdefghi"}`
	s := newService(t, "stripe", plain, answer(http.StatusOK, body))
	result := s.ask("_read-stripe:1", func(path string) (string, error) {
		return run(t, []string{"INTURN_URL=" + s.URL, "INTURN_TOKEN=" + s.agent}, binary(t), "http", "stripe", "GET", path)
	}, "/v1/charges/ch_1?expand[]=payment_intent")
	s.approve("_read-stripe:1")
	output, err := result()
	check(t, err)
	equal(t, "the secret is in "+output, strings.Contains(output, body), true)
}
