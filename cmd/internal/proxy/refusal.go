package proxy

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// kubernetesStatus is the only error whose words client-go passes on, and with it kubectl and helm.
// It needs a form of its own because its status is a word.
type kubernetesStatus struct {
	httpio.SDKError
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Status     string `json:"status"`
	Code       int    `json:"code"`
}

// kubernetesPath matches discovery, the API groups, and the core resources that are in no namespace.
var kubernetesPath = regexp.MustCompile(`^/(version|api|api/v1|apis|openapi/v2)/?$|^/(apis/[^/]+/v\d\w*|openapi/v3|api/v1/(` +
	`componentstatuses|configmaps|endpoints|events|limitranges|namespaces|nodes|persistentvolumeclaims|persistentvolumes|pods|` +
	`podtemplates|replicationcontrollers|resourcequotas|secrets|serviceaccounts|services))(/|$)`)

// Refuse answers with err in a form that the request's client reports as an error.
func Refuse(w http.ResponseWriter, r *http.Request, err error) {
	if _, proxied := prefixOf(r); proxied {
		refuse(w, r, api.AsProblem(err))
	} else {
		httpio.WriteProblem(w, err)
	}
}

// refuse answers a request to /t/ with a problem, in the form that its client can show.
func refuse(w http.ResponseWriter, r *http.Request, problem *api.Problem) {
	if problem.Ref != "" {
		w.Header().Set(refHeader, problem.Ref)
		if !strings.Contains(problem.Detail, problem.Ref) {
			named := *problem
			named.Detail = problem.Ref + ": " + problem.Detail
			problem = &named
		}
	}
	if forbidsRetry(problem) {
		w.Header().Set("Stripe-Should-Retry", "false")
		w.Header().Set("X-Should-Retry", "false") // OpenAI's clients, and others from the same generator
	}
	httpio.AddAdvice(w.Header(), problem.Status)
	// Git sends the token in its URL only when asked for it. A browser would ask its user, and then add it for any site.
	if problem.Status == http.StatusUnauthorized && r.Header.Get("Sec-Fetch-Site") == "" {
		w.Header().Add("WWW-Authenticate", `Basic realm="inturn"`)
	}
	var body any = httpio.AsSDKError(problem)
	mediaType := httpio.ProblemType
	switch signer, signed := awsSigner(r); {
	case signed:
		refuseAWS(w, r, signer.service, problem)
		return
	case strings.HasPrefix(r.UserAgent(), "git/"): // it prints no other type
		httpio.Write(w, problem.Status, "text/plain; charset=utf-8", []byte(problem.Detail+"\n"))
		return
	case speaksKubernetes(r):
		body, mediaType = kubernetesStatus{httpio.AsSDKError(problem), "v1", "Status", "Failure", problem.Status}, httpio.JSONType
	case !acceptsProblem(r): // Octokit, for one, reads no other type as JSON
		mediaType = httpio.JSONType
	}
	_ = httpio.WriteJSON(w, problem.Status, mediaType, body) // strings and numbers always encode
}

// forbidsRetry reports whether the ticket has gone so far that a retry could only be a second call.
func forbidsRetry(problem *api.Problem) bool {
	return problem.State == lanes.Unknown || problem.State != "" && !problem.State.Open()
}

// speaksKubernetes goes by the path too, since a program that embeds client-go names itself.
func speaksKubernetes(r *http.Request) bool {
	prefix, _ := prefixOf(r)
	_, rest := splitTarget(strings.TrimPrefix(r.URL.Path, prefix))
	accept := r.Header.Get("Accept")
	return strings.Contains(r.UserAgent(), " kubernetes/") || // as in "kubectl/v1.34.3 (linux/amd64) kubernetes/df11db1"
		strings.Contains(accept, "vnd.kubernetes.") || strings.Contains(accept, ".k8s.io") || kubernetesPath.MatchString(rest)
}

// acceptsProblem is false for a client that asks for another kind of JSON, or for a vendor's type.
func acceptsProblem(r *http.Request) bool {
	accept := r.Header.Get("Accept")
	return strings.Contains(accept, httpio.ProblemType) || !strings.Contains(accept, "json") && !strings.Contains(accept, "/vnd.")
}
