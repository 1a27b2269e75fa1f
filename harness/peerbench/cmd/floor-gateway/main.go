// Command floor-gateway is the floor behind HTTP, on one log with group commit.
package main

import (
	"log"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/floor"
	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

func main() {
	g, err := floor.Shared("journal")
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(wire.Serve(g))
}
