package interop

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-github/v93/github"
)

// gitHub has two pages of issues. Like the real one, it links to the second by the repository's number.
func gitHub() http.Handler {
	lastPage := answer(http.StatusOK, `[{"number": 2, "title": "second"}]`)
	mux := http.NewServeMux()
	mux.Handle("GET /repositories/77/issues", lastPage)
	mux.HandleFunc("GET /repos/acme/site/issues", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "2" {
			lastPage(w, r)
			return
		}
		w.Header().Set("Link", fmt.Sprintf(`<https://%s/repositories/77/issues?page=2>; rel="next"`, r.Host))
		fmt.Fprint(w, `[{"number": 1, "title": "first"}]`)
	})
	mux.Handle("POST /repos/acme/site/issues", answer(http.StatusCreated, `{"number": 3, "state": "open"}`))
	mux.Handle("GET /repos/acme/site/issues/9", answer(http.StatusOK, `{"number": 9, "title": "leaked `+credential+`"}`))
	return mux
}

func newGitHub(t *testing.T) (*service, *github.Client) {
	t.Helper()
	s := newService(t, "github", plain, gitHub())
	base := s.URL + "/t/github/"
	client, err := github.NewClient(github.WithURLs(&base, &base), github.WithAuthToken(s.agent))
	check(t, err)
	return s, client
}

func TestGoGitHubReadsAndWrites(t *testing.T) {
	t.Parallel()
	s, client := newGitHub(t)
	ctx := bounded(t)

	var titles []string
	for issue, err := range client.Issues.ListByRepoIter(ctx, "acme", "site", nil) {
		check(t, err)
		titles = append(titles, issue.GetTitle())
	}
	equal(t, "the issues on both pages", titles, []string{"first", "second"})

	create := func(title string) (string, error) {
		issue, _, err := client.Issues.Create(ctx, "acme", "site", github.CreateIssueRequest{Title: title})
		return fmt.Sprint(issue.GetNumber(), " ", issue.GetState()), err
	}
	equal(t, "the new issue", s.rejectThenApprove("github-acme-site", create, "Noise", "Flaky test"), "3 open")
	equal(t, "writes", s.written(), []arrival{{Call: "POST /repos/acme/site/issues", Ticket: "2", Body: `{"title":"Flaky test"}`}})
}

// go-github takes only the page's number from a link, but other clients follow it as it is.
func TestGitHubLinksStayOnTheGateway(t *testing.T) {
	t.Parallel()
	s, client := newGitHub(t)
	_, response, err := client.Issues.ListByRepo(bounded(t), "acme", "site", nil)
	check(t, err)

	link := s.URL + "/t/github/repositories/77/issues?page=2"
	equal(t, "Link", response.Header.Get("Link"), "<"+link+`>; rel="next"`)
	equal(t, "the linked page", call[[]github.Issue](s.gateway, s.agent, http.MethodGet, link, "")[0].GetTitle(), "second")
}

func TestARedactedAnswerSaysSo(t *testing.T) {
	t.Parallel()
	_, client := newGitHub(t)
	issue, response, err := client.Issues.Get(bounded(t), "acme", "site", 9)
	check(t, err)
	equal(t, "the title and the header", []string{issue.GetTitle(), response.Header.Get("Inturn-Redacted")}, []string{"leaked [redacted]", "true"})
}
