package index

import (
	"encoding/binary"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// chargeKey sorts the charges of one account by time.
func (x *Index) chargeKey(account string, at time.Time) (prefix, rest []byte) {
	pseudonym := x.key.Pseudonym("budget", account)
	return pseudonym[:], binary.BigEndian.AppendUint64(nil, uint64(max(0, at.UnixMilli())))
}

func (x *Index) addCharges(b *batch, e *events.Event) {
	for _, charge := range e.Charged() {
		prefix, rest := x.chargeKey(charge.Account, e.Time)
		b.charges[string(prefix)+string(rest)+string(e.ID[:])] = charge.Amount
	}
}

// Charges calls add for each charge to a budget's account after a time, oldest first. It sees only what is written.
func (x *Index) Charges(account string, after time.Time, add func(at time.Time, amount string)) {
	type charge struct {
		at     time.Time
		amount string
	}
	prefix, from := x.chargeKey(account, after.Add(time.Millisecond))
	for _, c := range view(x, func(tx reader) (found []charge) {
		for key, amount := range tx.within(chargesBucket, prefix, from) {
			found = append(found, charge{time.UnixMilli(int64(binary.BigEndian.Uint64(key))), string(amount)}) //nolint:gosec // chargeKey wrote it
		}
		return found
	}) {
		add(c.at, c.amount)
	}
}
