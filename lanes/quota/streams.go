package quota

import "github.com/inturn-gateway/inturn/lanes/config"

// StartStream counts an answer that is passed on as it arrives, or refuses it at the limit.
func (q *Ledger) StartStream(agent string, limits *config.Limits) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.of(agent)
	if u.streams >= limits.StreamsPerAgent {
		return tooMany("%s has %d watches or downloads open, which is the limit (limits.streams_per_agent); close some", agent, u.streams)
	}
	u.streams++
	return nil
}

// EndStream undoes StartStream.
func (q *Ledger) EndStream(agent string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.of(agent).streams--
}
