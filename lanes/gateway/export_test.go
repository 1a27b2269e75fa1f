package gateway

// BreakMark makes every write of the mark fail.
func (g *Gateway) BreakMark() error { return g.mark.Close() }
