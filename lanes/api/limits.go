package api

import "time"

// Fixed limits. Those that an operator can change are in the configuration.
const (
	// MaxBodyBytes bounds a call's body or stdin.
	MaxBodyBytes = 1 << 20
	// MaxUploadBytes is the most to which a target's max_body raises that.
	MaxUploadBytes = 16 << 20
	// MaxLineBytes bounds a path with its query, a command, and a call's headers taken together.
	MaxLineBytes = 64 << 10
	// MaxRequestBytes bounds a request on the wire, where JSON may spend six bytes on one.
	MaxRequestBytes = 8 << 20
	// MaxJSONDepth bounds the nesting of a JSON body.
	MaxJSONDepth = 200
	// MaxReasonBytes bounds a reason.
	MaxReasonBytes = 16 << 10
	// MaxNameBytes bounds a key, the name of a session and each text in a claim about a process.
	MaxNameBytes = 1024
	// MaxAfter bounds the refs in a request's After.
	MaxAfter = 64
	// MaxSecretBytes bounds a value in the vault.
	MaxSecretBytes = 64 << 10

	// MaxWait is the longest that one call waits; a longer wait is shortened to it.
	MaxWait = 10 * time.Minute
	// HangUpGrace is how long an unsent ticket keeps its place for a caller that has hung up on /t/.
	HangUpGrace = 30 * time.Second

	// DefaultPageSize is the length of a list's page when the caller names none.
	DefaultPageSize = 1000
	// MaxPageSize is the longest page.
	MaxPageSize = 10_000
	// PageBytes is how much of bodies and results ends a page early.
	PageBytes = 2 << 20
)
