package proxy

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// signer is the scope of a Signature Version 4. The signature itself is not checked: the access
// key id is the agent's token, and the gateway signs the call anew.
type signer struct{ keyID, service string }

// awsSigner reads "AWS4-HMAC-SHA256 Credential=KEY/DATE/REGION/SERVICE/aws4_request, …".
func awsSigner(r *http.Request) (_ signer, signed bool) {
	scope, signed := strings.CutPrefix(httpio.Credentials(r, "AWS4-HMAC-SHA256"), "Credential=")
	if !signed {
		return signer{}, false
	}
	scope, _, _ = strings.Cut(scope, ",")
	parts := strings.Split(scope, "/")
	date := len(parts) - 4
	if date < 1 {
		return signer{}, false
	}
	return signer{keyID: strings.Join(parts[:date], "/"), service: parts[date+2]}, true
}

// ofClientSignature reports whether a header belongs to the client's own signature, and so stops
// at the gateway.
func ofClientSignature(r *http.Request, name string) bool {
	switch name {
	case "X-Amz-Date", "X-Amz-Security-Token", "X-Amz-Content-Sha256":
		_, signed := awsSigner(r)
		return signed
	}
	return false
}

// awsError is an error of the services that speak XML. Each protocol wraps it in its own way.
type awsError struct {
	XMLName xml.Name `xml:"Error"`
	Code    string
	Message string
}

type ec2Error struct {
	XMLName xml.Name `xml:"Response"`
	Error   awsError `xml:"Errors>Error"`
}

type wrappedAWSError struct {
	XMLName xml.Name `xml:"ErrorResponse"`
	Error   awsError
}

// restXMLServices speak XML although no request of theirs is a form.
var restXMLServices = []string{"cloudfront", "route53"}

func refuseAWS(w http.ResponseWriter, r *http.Request, service string, problem *api.Problem) {
	status := problem.Status
	if forbidsRetry(problem) && status >= http.StatusInternalServerError {
		status = http.StatusFailedDependency // these clients retry a 502, and no header stops them
	}
	cause := awsError{Code: httpio.ErrorCode(problem), Message: problem.Detail}
	var body any
	switch query := strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") || r.URL.Query().Has("Action"); {
	case service == "s3" || service == "s3express":
		body = cause
	case service == "ec2":
		body = ec2Error{Error: cause}
	case query || slices.Contains(restXMLServices, service):
		body = wrappedAWSError{Error: cause}
	default:
		w.Header().Set("X-Amzn-Errortype", cause.Code)
		_ = httpio.WriteJSON(w, status, httpio.JSONType, httpio.AsSDKError(problem)) // strings and numbers always encode
		return
	}
	text, _ := xml.Marshal(body) // and so do strings
	httpio.Write(w, status, "application/xml", text)
}
