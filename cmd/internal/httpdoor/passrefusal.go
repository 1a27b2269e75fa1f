package httpdoor

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// kubernetesStatus is the only error whose words kubectl and client-go pass on. They show a problem
// as "unknown", which would hide the ref and the reviewer's reason.
type kubernetesStatus struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Status     string `json:"status"`
	Code       int    `json:"code"`
	Message    string `json:"message"`
}

// refusePass puts the problem's detail where the clients of other services look for one.
func refusePass(w http.ResponseWriter, r *http.Request, problem *api.Problem) {
	if problem.Ref != "" {
		w.Header().Set(refHeader, problem.Ref)
	}
	if strings.Contains(r.UserAgent(), " kubernetes/") { // as in "kubectl/v1.34.3 (linux/amd64) kubernetes/df11db1"
		status := kubernetesStatus{"v1", "Status", "Failure", problem.Status, problem.Detail}
		_ = writeJSON(w, problem.Status, jsonType, status) // strings and a number always encode
		return
	}
	writeProblem(w, problem.Status, struct {
		*api.Problem
		Message string `json:"message"` // GitHub's clients read this
	}{problem, problem.Detail})
}
