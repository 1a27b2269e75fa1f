// Package interop tests the gateway with other people's clients: the TypeScript MCP SDK, the Node
// NATS client, go-github, stripe-go, kubectl, helm, git and the AWS tools. It also runs the recipes in the docs.
//
// It is a module of its own, so that the product depends on none of them. `make interop` installs
// the Node packages and runs the tests against the binary in INTURN_BIN.
package interop
