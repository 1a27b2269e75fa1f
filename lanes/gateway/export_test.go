package gateway

// BreakMark makes every write of the mark fail.
func (g *Gateway) BreakMark() error { return g.mark.Close() }

// ParkAtOnce makes the gateway park every lane that it can.
func (o *Options) ParkAtOnce() { o.manyLanes = 1 }

// IsInMemory is false for a parked lane.
func (g *Gateway) IsInMemory(lane string) bool { return g.engine.Lane(lane) != nil }
