package expr

import (
	"strings"
	"time"
	_ "time/tzdata" // a container may have no time zones of its own

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
)

const unknownZone = "unknown time zone"

// timeZones finds a misspelt zone, as in now.getHours("Europe/Berln"), before any call meets it.
type timeZones struct{}

func (timeZones) Name() string { return "inturn.time_zones" }

func (timeZones) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		call := e.AsCall()
		if !strings.HasPrefix(call.FunctionName(), "get") || len(call.Args()) != 1 {
			continue
		}
		zone, isText := call.Args()[0].AsLiteral().(types.String)
		if !isText || strings.Contains(string(zone), ":") { // an offset
			continue
		}
		if _, err := time.LoadLocation(string(zone)); err != nil {
			issues.ReportErrorAtID(call.Args()[0].ID(), "%s %q", unknownZone, zone)
		}
	}
}
