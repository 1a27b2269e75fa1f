package access

import (
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestInViewEqualsAPlainFilter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(letters string, n int) (all []string) {
		for range n {
			word := make([]byte, 1+random.IntN(3))
			for i := range word {
				word[i] = letters[random.IntN(len(letters))]
			}
			all = append(all, string(word))
		}
		return union(all, nil)
	}
	for range 3000 {
		names, patterns, from := words("ab-", 20), words("ab-*", 3), words("ab-", 1)[0][1:]
		v := ViewOf(&events.Token{Role: events.Reviewer, Lanes: patterns})
		var got []string
		for name := range InView(v, from, func(from string) iter.Seq2[string, int] {
			return func(yield func(string, int) bool) {
				for i, name := range names {
					if name >= from && !yield(name, i) {
						return
					}
				}
			}
		}) {
			got = append(got, name)
		}
		if want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name < from || !v.HasLane(name) }); !slices.Equal(got, want) {
			t.Fatalf("%q from %q: got %q, want %q", patterns, from, got, want)
		}
	}
}

func TestNoLimitHasTheControlLaneAndTheZeroViewHasNothing(t *testing.T) {
	if NewLaneLimit([]string{"_*"}).Has(events.ControlLane) || !NewLaneLimit([]string{"*", "a"}).Has(events.ControlLane) {
		t.Error("only * should reach the control lane")
	}
	if got := (View{}).Sight("a", "", nil); got != Hidden {
		t.Errorf("the zero view has the sight %d", got)
	}
}

func TestAChosenNameMakesNobodySomeoneElse(t *testing.T) {
	keys := events.NewKeys()
	ann := PersonName("Ann Lee", events.Account{Issuer: "i", Subject: "1"}, keys)
	for _, chosen := range []string{"Ann Lee", ann, "group:pay", "x\n\u202e" + ann, ""} {
		got := PersonName(chosen, events.Account{Issuer: "i", Subject: "2"}, keys)
		if got == ann || slices.ContainsFunc([]rune(got[:len(got)-12]), func(r rune) bool { return slices.Contains([]rune("():\n\u202e"), r) }) {
			t.Errorf("%q becomes %q", chosen, got)
		}
	}
}
