package routing

import "github.com/inturn-gateway/inturn/lanes/api"

var HoldsMarker = holdsMarker

func (table *Table) Expand(req *api.Request) (*api.Request, error) { return table.expand(req) }
