package page

import "testing"

func TestKnownHost(t *testing.T) {
	for _, c := range []struct {
		host, listen, public string
		want                 bool
	}{
		{"localhost:9000", "127.0.0.1:7442", "", true},
		{"[::1]:7442", "127.0.0.1:7442", "", true},
		{"GW.example:7442", "gw.example:7442", "", true},
		{"gw.example", "127.0.0.1:7442", "https://gw.example", true},
		{"192.0.2.7:7442", "192.0.2.7:7442", "", true},
		{"192.0.2.7:7442", "0.0.0.0:7442", "", true},
		{"192.0.2.7:7442", ":7442", "", true},
		{"192.0.2.7:7442", "127.0.0.1:7442", "", false},
		{"other.example", "0.0.0.0:7442", "", false},
		{"localhost.other.example", "127.0.0.1:7442", "", false},
		{"", ":7442", "", false},
	} {
		if got := knownHost(c.host, "//"+c.listen, c.public); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
