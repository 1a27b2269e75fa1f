package expr

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"github.com/go-json-experiment/json/jsontext"
)

// maxNumberLength keeps the exact reading of a number quick.
const maxNumberLength = 100

// JSON returns the value of a document. One with a name given twice, or with anything after its end, is unreadable.
func JSON(document []byte) Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	value, err := readValue(decoder)
	if err == nil {
		if _, err = decoder.ReadToken(); errors.Is(err, io.EOF) {
			return value
		}
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return Unreadable("the JSON gives a field twice")
	}
	return Unreadable("it is not one valid JSON document")
}

func readValue(decoder *jsontext.Decoder) (Value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readObject(decoder)
	case '[':
		return readList(decoder)
	case '"':
		return textValue(token.String()), nil
	case '0':
		return number(token.String()), nil
	case 'n':
		return types.NullValue, nil
	default:
		return types.Bool(token.Bool()), nil
	}
}

func readObject(decoder *jsontext.Decoder) (Value, error) {
	fields := map[string]Value{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if fields[name], err = readValue(decoder); err != nil {
			return nil, err
		}
	}
	_, err := decoder.ReadToken()
	return newObject(fields), err
}

func readList(decoder *jsontext.Decoder) (Value, error) {
	var items []Value
	for decoder.PeekKind() != ']' {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.ReadToken()
	return types.NewRefValList(types.DefaultTypeAdapter, items), err
}

// textValue refuses a path that climbs, since tmp/../secret would pass for a file under tmp/.
func textValue(s string) Value {
	if strings.Contains(s, "..") && climbs.MatchString(s) && !strings.Contains(s, "\n") {
		return Unreadable("the path %.100q climbs out of a folder", s)
	}
	return types.String(s)
}

var climbs = regexp.MustCompile(`[/\\]\.\.([/\\]|$)|^\.\.[/\\]`)

// number reads a whole number exactly, however it is spelt: 5000, 5000.0 and 5e3 are one value.
func number(text string) Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	nearest, _ := strconv.ParseFloat(text, 64) // infinite if it is out of range
	digits, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case nearest != math.Trunc(nearest):
		return types.Double(nearest)
	case strings.Trim(digits, "-0.") == "":
		return types.Int(0)
	case nearest != 0 && math.Abs(nearest) <= math.MaxUint64 && len(text) <= maxNumberLength:
		switch exact, _ := new(big.Rat).SetString(text); {
		case !exact.IsInt():
		case exact.Num().IsInt64():
			return types.Int(exact.Num().Int64())
		case exact.Num().IsUint64():
			return types.Uint(exact.Num().Uint64())
		}
	}
	return Unreadable("the number %.40s is too large or too precise to compare", text)
}
