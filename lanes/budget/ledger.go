// Package budget counts what calls have taken from the budgets of their actions. The counts are a
// projection of the log: the event that lets a call go without a reviewer lists its charges.
package budget

import (
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Ledger holds the accounts of all budgets. Every lane uses the same one, so a budget is exact
// across lanes.
type Ledger struct {
	// Earlier, if set, calls add for each charge to an account that earlier runs recorded after a
	// time, oldest first.
	Earlier func(account string, after time.Time, add func(at time.Time, amount string))

	accounts sync.Map   // name → *account
	mu       sync.Mutex // guards what is in the accounts
}

// account holds the charges that still count, oldest first.
type account struct {
	load    sync.Once
	entries []entry
	total   big.Rat
}

type entry struct {
	at     time.Time
	amount *big.Rat
}

func (a *account) add(e entry) {
	a.entries = append(a.entries, e)
	a.total.Add(&a.total, e.amount)
}

// left drops the charges that are too old to count, and returns what remains of the budget.
func (a *account) left(b *routing.Budget, now time.Time) *big.Rat {
	for len(a.entries) > 0 && !now.Before(b.Per.After(a.entries[0].at)) {
		a.total.Sub(&a.total, a.entries[0].amount)
		a.entries = a.entries[1:]
	}
	return new(big.Rat).Sub(b.Max, &a.total)
}

func (l *Ledger) named(name string) *account {
	stored, found := l.accounts.Load(name)
	if !found {
		stored, _ = l.accounts.LoadOrStore(name, new(account))
	}
	return stored.(*account)
}

func (l *Ledger) account(name string, b *routing.Budget, now time.Time) *account {
	a := l.named(name)
	a.load.Do(func() {
		if l.Earlier == nil {
			return
		}
		l.Earlier(name, (-b.Per).After(now), func(at time.Time, text string) {
			if amount, ok := new(big.Rat).SetString(text); ok {
				a.add(entry{at, amount})
			}
		})
	})
	return a
}

// Replay counts recorded charges, whatever is left of their budgets. It is for a ledger without Earlier.
func (l *Ledger) Replay(charges []events.Charge, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, charge := range charges {
		if amount, ok := new(big.Rat).SetString(charge.Amount); ok {
			l.named(charge.Account).add(entry{at, amount})
		}
	}
}

// Left returns what a caller may still take from a budget.
func (l *Ledger) Left(b *routing.Budget, caller string, now time.Time) *big.Rat {
	a := l.account(b.Account(caller), b, now)
	l.mu.Lock()
	defer l.mu.Unlock()
	if left := a.left(b, now); left.Sign() > 0 {
		return left
	}
	return new(big.Rat)
}

// Claim is one call's charges.
type Claim struct {
	ledger   *Ledger
	charges  []routing.Charge
	accounts []*account
	takenAt  time.Time
}

// Claim prepares a call's charges. It may read the index, which Take never does. Without charges it returns nil.
func (l *Ledger) Claim(charges []routing.Charge, now time.Time) *Claim {
	if len(charges) == 0 {
		return nil
	}
	c := &Claim{ledger: l, charges: charges}
	for _, charge := range charges {
		c.accounts = append(c.accounts, l.account(charge.Account, charge.Budget, now))
	}
	return c
}

// Take makes all the charges and returns them for the log, or makes none and returns the budget
// that they would exceed.
func (c *Claim) Take(now time.Time) (taken []events.Charge, exceeded *routing.Budget) {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	for i, charge := range c.charges {
		if charge.Amount.Cmp(c.accounts[i].left(charge.Budget, now)) > 0 {
			return nil, charge.Budget
		}
	}
	c.takenAt = now
	for i, charge := range c.charges {
		c.accounts[i].add(entry{now, charge.Amount})
		taken = append(taken, events.Charge{Account: charge.Account, Amount: routing.Decimal(charge.Amount)})
	}
	return taken, nil
}

// Refund undoes Take, for a call that was not recorded after all.
func (c *Claim) Refund() {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	for i, a := range c.accounts {
		if at := slices.Index(a.entries, entry{c.takenAt, c.charges[i].Amount}); at >= 0 {
			a.total.Sub(&a.total, a.entries[at].amount)
			a.entries = slices.Delete(a.entries, at, at+1)
		}
	}
}
