// Package expr compiles and evaluates the CEL expressions of the configuration.
//
// An expression decides on data that an agent wrote and that a target will read with another
// parser. So a value that could be read in two ways is an error here, never a guess.
package expr

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
)

// The limits of one expression.
const (
	MaxLength = 4096 // characters
	// MaxCost counts CEL's units: about one for each operation, and for each ten bytes searched.
	MaxCost = 1_000_000
)

// Now is the variable that holds the time, to the second.
const Now = "now"

// Type is the type of a variable.
type Type = *cel.Type

// The types of variables.
var (
	Text   = cel.StringType
	Number = cel.IntType
	Fields = cel.MapType(cel.StringType, cel.StringType)
	Data   = cel.DynType // whatever JSON can hold
)

// Env is the variables that some expressions may use, besides Now.
type Env struct {
	names []string
	cel   func() (*cel.Env, error) // made on first use, as most configurations have no expression
}

// NewEnv declares variables.
func NewEnv(variables map[string]Type) *Env {
	e := &Env{names: []string{Now}}
	for name := range variables {
		e.names = append(e.names, name)
	}
	slices.Sort(e.names)
	e.cel = sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{
			cel.Variable(Now, cel.TimestampType), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(),
			cel.ParserExpressionSizeLimit(MaxLength),
			cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals(), timeZones{}),
		}
		for name, t := range variables {
			options = append(options, cel.Variable(name, t))
		}
		return cel.NewEnv(options...)
	})
	return e
}

// Expression is a compiled expression. Any number of goroutines may evaluate it.
type Expression struct {
	source  string
	program cel.Program
	uses    []string
	last    atomic.Pointer[moment] // if it uses only Now
}

// moment is an expression's value during one second. It spares reading a time zone for each call.
type moment struct {
	second int64
	value  Value
}

// Condition compiles an expression that is true or false.
func (e *Env) Condition(source string) (*Expression, error) {
	return e.compile(source, "true or false; compare it, as in json.amount < 5000", cel.BoolType)
}

// Amount compiles an expression that is a number.
func (e *Env) Amount(source string) (*Expression, error) {
	return e.compile(source, "a number; convert text, as in int(form.amount)", cel.IntType, cel.UintType, cel.DoubleType)
}

func (e *Env) compile(source, wanted string, results ...Type) (*Expression, error) {
	env, err := e.cel()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, e.explain(issues.Errors()[0])
	}
	if got := checked.OutputType(); !slices.ContainsFunc(results, got.IsAssignableType) {
		return nil, fmt.Errorf("it gives a value of type %s, and has to give %s", got, wanted)
	}
	x := &Expression{source: strings.Join(strings.Fields(source), " ")}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		if slices.Contains(e.names, reference.Name) && !x.Uses(reference.Name) {
			x.uses = append(x.uses, reference.Name)
		}
	}
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	// Counting is slow, and without a loop the work is bounded by the size of the call.
	if len(ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), mayRunLong)) > 0 {
		options = append(options, cel.CostLimit(MaxCost))
	}
	x.program, err = env.Program(checked, options...)
	return x, err
}

func mayRunLong(e ast.NavigableExpr) bool {
	if e.Kind() != ast.CallKind {
		return e.Kind() == ast.ComprehensionKind
	}
	literal := func(arg ast.Expr) bool { return arg.Kind() == ast.LiteralKind }
	return e.AsCall().FunctionName() == "matches" || e.AsCall().IsMemberFunction() && !allOf(e.AsCall().Args(), literal)
}

func allOf[T any](items []T, is func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !is(item) })
}

// explain adds the fix to CEL's own message.
func (e *Env) explain(problem *cel.Error) error {
	message, _, _ := strings.Cut(problem.Message, " (in container")
	fix := "it is written in CEL, as in json.amount < 5000 && caller != \"deploy-bot\""
	switch {
	case strings.HasPrefix(message, "undeclared reference"):
		fix = "put text in quotes, or use one of " + strings.Join(e.names, ", ")
	case strings.Contains(message, "no matching overload"):
		fix = "convert one side; fields of a query or a form are text, so write int(form.amount) < 5000"
	case strings.HasPrefix(message, unknownZone):
		fix = "write a name such as Europe/Berlin or UTC"
	}
	return fmt.Errorf("%s, at character %d; %s", message, problem.Location.Column()+1, fix)
}

// String returns the expression on one line.
func (x *Expression) String() string { return x.source }

// Uses reports whether the expression reads a variable.
func (x *Expression) Uses(name string) bool { return slices.Contains(x.uses, name) }

// Holds evaluates a condition. The error says why it cannot be evaluated.
func (x *Expression) Holds(facts *Facts) (bool, error) {
	switch value := x.evaluate(facts).(type) {
	case types.Bool:
		return bool(value), nil
	default:
		return false, mismatch(value, "true or false")
	}
}

// Amount evaluates an amount, exactly. A fraction is taken as the decimal that it was written as.
func (x *Expression) Amount(facts *Facts) (*big.Rat, error) {
	switch value := x.evaluate(facts).(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(value)), nil
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(value)), nil
	case types.Double:
		if amount, finite := new(big.Rat).SetString(strconv.FormatFloat(float64(value), 'g', -1, 64)); finite {
			return amount, nil
		}
		return nil, errors.New("it is not a finite number")
	default:
		return nil, mismatch(value, "a number")
	}
}

func (x *Expression) evaluate(facts *Facts) Value {
	ofTime := len(x.uses) == 1 && x.uses[0] == Now
	if last := x.last.Load(); ofTime && last != nil && last.second == facts.Now.Unix() {
		return last.value
	}
	value, _, err := x.program.Eval(facts)
	if err != nil {
		value = types.WrapErr(err)
	}
	if ofTime {
		x.last.Store(&moment{facts.Now.Unix(), value})
	}
	return value
}

func mismatch(value Value, wanted string) error {
	failure, failed := value.(*types.Err)
	if !failed {
		return fmt.Errorf("it gives a value of type %s, not %s", value.Type().TypeName(), wanted)
	}
	if name, missing := strings.CutPrefix(failure.Error(), "no such key: "); missing {
		return fmt.Errorf("the field %.100q is missing", name)
	}
	if strings.HasPrefix(failure.Error(), "no such overload") {
		return errors.New("a value has another type than the expression expects")
	}
	return fmt.Errorf("%.200s", failure.Error()) // it may quote the request
}
