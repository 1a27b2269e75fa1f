module github.com/inturn-gateway/inturn/harness/interop

go 1.26.0

require (
	github.com/go-json-experiment/json v1.27.2
	github.com/google/go-cmp v0.7.0
	github.com/google/go-github/v93 v93.0.0
	github.com/stripe/stripe-go/v85 v85.0.0
)

require github.com/google/go-querystring v1.2.0 // indirect
