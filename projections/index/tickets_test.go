package index

import "testing"

// A key that was put twice before its DeleteOnce would come back once both puts are in files.
func TestOnlyOpenTicketsStayFiledAsOpen(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 2)
	for step := range 200 {
		h.step(steps + step)
		if step%20 == 19 {
			h.live.Cut()
			h.check(h.live.Write())
			h.check(h.live.db.Sync())
		}
	}
	open, filed := 0, 0
	for _, l := range h.lanes {
		open += l.Len()
	}
	for agent := range historyAgents {
		filed += view(h.live, func(tx reader) (n int) {
			for range tx.within(statesBucket, statePrefix(h.keys.ActorPseudonym(agentName(agent)), AnyOpen), nil) {
				n++
			}
			return n
		})
	}
	if filed != open || open == 0 {
		t.Errorf("%d tickets are filed as open, want %d", filed, open)
	}
}
