package events

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestAnErasedRecordStaysInItsChain(t *testing.T) {
	keys, origin := NewKeys(), Origin(ID{1}, "docs")
	e := &Event{Header: Header{Lane: "docs", Position: 1, Kind: Accepted, Ticket: 1}, Body: Body{Reason: "private"}}
	whole := must(keys.Seal(e, origin.Hash))
	erased := whole.Erase(5)
	if !erased.Follows(origin.Hash) || erased.Hash != whole.Hash || erased.ErasedBy != 5 || bytes.Contains(erased.Raw, whole.sealed) {
		t.Errorf("got %+v", erased)
	}
	if again := erased.Erase(9); !bytes.Equal(again.Raw, erased.Raw) {
		t.Error("a second erasure changed the record")
	}
	if opened := must(keys.Open(&erased)); !opened.Erased || opened.Reason != "" {
		t.Errorf("it opens as %+v", opened.Body)
	}
	erased.Raw[len(erased.Raw)-len(Hash{})-1] = 1
	if _, err := ParseRecord(erased.Raw); !errors.Is(err, ErrMalformed) {
		t.Errorf("an erased event that is not later: got %v", err)
	}
}

// fill puts text into every string and every slice of bytes that v reaches, apart from those named.
func fill(v reflect.Value, text string, except ...string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text, except...)
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(value, text, except...)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(text))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text, except...)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(except, field.Name) {
				fill(value, text, except...)
			}
		}
	default:
	}
}

// A new field with text fails this test until Remains drops it, or it is listed here as safe to keep.
func TestNoTextOfARequestOrAnAnswerRemains(t *testing.T) {
	var body Body
	fill(reflect.ValueOf(&body).Elem(), "xxxxxx",
		"Kept", "Actor", "Via", "Channel", "Target", "Destination", "Fingerprint", "Session", "Key", "Asked", "After", "Charges",
		"Action", "Approval", "Reviewers", "Outcomes", "GraphQL", "Tool", "ToolDigest")
	remains := must(json.Marshal(body.Remains()))
	if bytes.Contains(remains, []byte("xxxxxx")) || bytes.Contains(remains, []byte("eHh4eHh4")) {
		t.Errorf("it keeps %s", remains)
	}
}
