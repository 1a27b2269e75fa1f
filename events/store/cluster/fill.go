package cluster

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

// fillPatience is how long either side of a fill waits for the other's next step.
const fillPatience = 30 * time.Second

// parcel is a part of a fill. The lanes are read while they grow, so they hold all entries up to
// Place and some later ones.
type parcel struct {
	Records []byte
	Failure string

	Last       bool // then the rest is set
	Place      place
	Checkpoint checkpoint
	Restored   bool
}

// fill brings the log as far as that of a peer which follows the cluster's stream.
func (n *Node) fill(ctx context.Context, cluster string) error {
	err := errors.New("no node that holds the log answers")
	for peer := range n.mesh.survey(ctx) {
		if peer.Cluster == cluster && peer.Node != n.options.Name {
			began := time.Now()
			if err = n.fillFrom(ctx, peer.Address); err == nil {
				n.options.Logger.Info("filled the log from another node", "from", peer.Node, "took", time.Since(began).Round(time.Millisecond).String())
				break
			}
		}
	}
	return err
}

func (n *Node) fillFrom(ctx context.Context, address string) error {
	held, err := positions(ctx, n.replica.log.Load())
	if err != nil {
		return err
	}
	conn, err := n.mesh.dial(ctx, address, fillService)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer closeWith(ctx, conn)()
	if err := errors.Join(bePatient(conn), gob.NewEncoder(conn).Encode(held)); err != nil {
		return err
	}
	for parcels := gob.NewDecoder(conn); ; {
		var p parcel
		if err := errors.Join(bePatient(conn), parcels.Decode(&p)); err != nil {
			return err
		}
		if p.Failure != "" {
			return errors.New(p.Failure)
		}
		records, err := parseRecords(p.Records)
		if err == nil {
			err = n.replica.write(ctx, records)
		}
		if err != nil {
			return err
		}
		if p.Last {
			if err := errors.Join(n.replica.sign(p.Checkpoint), n.replica.setRestored(p.Restored)); err != nil {
				return err
			}
			return n.replica.moveTo(p.Place)
		}
	}
}

func bePatient(conn net.Conn) error { return conn.SetDeadline(time.Now().Add(fillPatience)) }

// positions returns how far each lane goes.
func positions(ctx context.Context, log *store.Store) (map[string]uint64, error) {
	byLane := map[string]uint64{}
	stored, err := log.Lanes(ctx, events.ID{})
	for _, lane := range stored {
		head, err := log.Head(ctx, lane)
		if err != nil {
			return nil, err
		}
		if head.Position > 0 {
			byLane[head.Lane] = head.Position
		}
	}
	return byLane, err
}

func (n *Node) giveFill(conn net.Conn) {
	defer conn.Close()
	defer closeWith(n.life, conn)()
	parcels := gob.NewEncoder(conn)
	send := func(p parcel) error { return errors.Join(bePatient(conn), parcels.Encode(p)) }
	var held map[string]uint64
	err := errors.Join(bePatient(conn), gob.NewDecoder(conn).Decode(&held))
	if err == nil {
		err = n.replica.pack(n.life, held, send)
	}
	if err != nil {
		_ = send(parcel{Failure: fmt.Sprintf("node %s says: %v", n.options.Name, err)}) // if it is still there to hear
	}
}

// pack sends each lane from the last record that the other node holds, which lets it compare.
func (r *replica) pack(ctx context.Context, held map[string]uint64, send func(parcel) error) (err error) {
	// In this order, so that the lanes hold whatever the rest speaks of.
	last := parcel{Last: true, Place: r.place(), Restored: r.restored.Load()}
	log := r.log.Load()
	if last.Place.Cluster == "" {
		return errBehind
	}
	if last.Checkpoint.Note, last.Checkpoint.Signer, err = log.LoadCheckpoint(); err != nil {
		return err
	}
	own, err := positions(ctx, log)
	if err != nil {
		return err
	}
	for lane, position := range held {
		if position > own[lane] {
			return fmt.Errorf("lane %s goes further there than in the cluster; if that lasts, then %w", lane, errForeign)
		}
	}
	var data []byte
	for lane := range own {
		for record, err := range log.Read(ctx, lane, held[lane]) {
			if data = append(data, record.Raw...); err == nil && len(data) >= groupBytes {
				data, err = data[:0], send(parcel{Records: data})
			}
			if err != nil {
				return err
			}
		}
	}
	last.Records = data
	return send(last)
}
