package config

// Machine is what the process may use.
type Machine struct {
	Files  int // open at once
	Memory int // in bytes
}

// Within lowers the limits to what a machine can bear, so that the gateway refuses calls, or makes
// them wait, before it runs out of files or memory.
func (l Limits) Within(m Machine) Limits {
	const (
		logFiles = 1280 // for the lanes' streams, the archive and the index
		// A call in flight holds its answer a few times over: as read, redacted, encoded and sealed.
		copiesOfResult = 8
	)
	outbound := min(l.InFlight, m.Files/4)
	l.InFlight = max(2, min(outbound, m.Memory/(copiesOfResult*l.ResultBytes)))
	l.OpenBytes = min(l.OpenBytes, m.Memory/3)

	inbound := m.Files - outbound - min(logFiles, m.Files/4)
	l.Connections = min(l.Connections, max(inbound/2, inbound-SpareConnections))
	l.WaitersPerAgent = min(l.WaitersPerAgent, max(inbound/4, (inbound-SpareConnections)*2/3))
	return l
}
