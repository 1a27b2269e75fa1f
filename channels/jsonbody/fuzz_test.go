package jsonbody_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/jsonbody"
)

// A field that is found once has the value that a lenient decoder, which ignores letter case, reads.
func FuzzFind(f *testing.F) {
	for _, seed := range []string{`{"user": {"id": "a\u0062"}}`, `{"user": {"id": 7, "ID": 8}}`, `{"user": {"id": 7}, "uſer": {"id": 8}}`, `{"user": {"id": 7}} 1`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if jsonbody.Check([]byte(body)) != nil {
			return
		}
		found := jsonbody.Find([]byte(body), "user.id")
		var read struct{ User struct{ ID any } }
		decoder := json.NewDecoder(strings.NewReader(body))
		decoder.UseNumber()
		err := decoder.Decode(&read)
		if id := read.User.ID; found.Count == 1 && found.Value != "" && (err != nil || id != found.Value && id != json.Number(found.Value)) {
			t.Errorf("found %q, and encoding/json reads %v (%v)", found.Value, id, err)
		}
	})
}
