package events_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestListsOfReviewersIntersect(t *testing.T) {
	type list = events.Reviewers
	for _, c := range []struct {
		a, b, want list
		most       int
	}{
		{list{"ann", "bob"}, list{"bob", "cat"}, list{"bob"}, 1},
		{list{"ann"}, list{"bob"}, list{}, 0},
		{list{"ann", "bob"}, list{"group:pay"}, list{"ann & group:pay", "bob & group:pay"}, 2},
		{list{"ann", "group:pay"}, list{"group:pay"}, list{"group:pay"}, math.MaxInt},
		{list{"group:pay"}, list{"group:sre"}, list{"group:pay & group:sre"}, math.MaxInt},
		{list{"ann"}, list{"group:pay", "group:sre"}, list{"ann & group:pay", "ann & group:sre"}, 1},
	} {
		if got := c.a.And(c.b); !slices.Equal(got, c.want) || got == nil || got.Most() != c.most {
			t.Errorf("%q and %q: %q for %d people, want %q for %d", c.a, c.b, got, got.Most(), c.want, c.most)
		}
	}
}

func TestAnIntersectionAdmitsThoseInEveryList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(all ...string) []string {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return all[:1+random.IntN(len(all))]
	}
	list := func() events.Reviewers { return some("ann", "bob", "group:x", "group:y", "group:z") }
	for range 2000 {
		a, b, c := list(), list(), list()
		name, groups := some("ann", "bob", "cat")[0], some("x", "y", "z", "other")
		all := a.And(b).And(c)
		got := len(all) > 0 && all.Admit(name, groups)
		if want := a.Admit(name, groups) && b.Admit(name, groups) && c.Admit(name, groups); got != want {
			t.Fatalf("%q, %q and %q give %q, which says %t of %s in %v", a, b, c, all, got, name, groups)
		}
		if len(all) > 0 && a.Excludes(all) || !got && len(all) > 0 && a.Admit(name, groups) && !all.Excludes(a) {
			t.Fatalf("Excludes is wrong about %q and its part %q", a, all)
		}
	}
}
