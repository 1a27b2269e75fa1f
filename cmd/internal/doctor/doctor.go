// Package doctor checks that a gateway could start from a configuration, reach its targets and keep
// its secrets. It changes nothing, here or on a target.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// Status is how a check came out.
type Status string

// Only Fail makes a report unhealthy.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Status Status `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"` // unless the status is OK: the cause and the fix
}

// Report lists the findings in the order of the checks.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// Examine runs every check that the configuration at path allows.
func Examine(ctx context.Context, path string) Report {
	r := Report{OK: true}
	cfg, err := config.Inspect(path)
	if err != nil {
		faults := []error{err}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			faults = joined.Unwrap()
		}
		for _, fault := range faults {
			r.add(Fail, "configuration", "%v", fault)
		}
		return r
	}
	r.checkConfiguration(cfg)
	r.checkQuorums(cfg)
	r.checkExpiry(cfg)
	r.checkProvider(ctx, cfg)
	r.checkKey(cfg)
	r.checkTLS(cfg)
	r.checkModes(cfg)
	r.checkUser(cfg)
	r.checkCluster(ctx, cfg)
	r.checkTargets(ctx, cfg)
	return r
}

func (r *Report) add(status Status, check, format string, args ...any) {
	r.OK = r.OK && status != Fail
	r.Findings = append(r.Findings, Finding{status, check, fmt.Sprintf(format, args...)})
}

// Count says how many findings have the status.
func (r *Report) Count(status Status) int {
	n := 0
	for _, finding := range r.Findings {
		if finding.Status == status {
			n++
		}
	}
	return n
}

func (r *Report) checkConfiguration(cfg *config.Config) {
	r.add(OK, "configuration", "%s is valid", cfg.Path)
	for _, warning := range cfg.Warnings {
		r.add(Warn, "configuration", "%v", warning)
	}
	if !slices.ContainsFunc(cfg.Callers(), func(t events.Token) bool { return t.Role == events.Reviewer }) {
		r.add(Warn, "configuration", "the file names no reviewer, so there may be nobody to approve a call; add one under reviewers")
	}
	if len(cfg.Targets) == 0 {
		r.add(Warn, "configuration", "there is no target, so agents can call nothing; add one under targets")
	}
	for _, unmet := range cfg.Unmet {
		r.add(Fail, "secrets", "%v", unmet)
	}
	if len(cfg.Unmet) == 0 {
		r.add(OK, "secrets", "every variable and file that the configuration names is there")
	}
	for _, source := range cfg.Secrets {
		if source.Vault != "" {
			r.add(Warn, "secrets", "%s is not checked, as %v; look for it with inturn secret list", source, secret.ErrNoVault)
		}
	}
}
