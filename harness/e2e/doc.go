// Package e2e tests the built binary from outside, against recording targets. Each test holds the
// gateway's journal and the target's own arrival log to account separately.
//
// INTURN_BIN names the binary to test, and INTURN_SOAK_KILLS how often to kill it under load.
package e2e
