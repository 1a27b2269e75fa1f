package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store"
)

// copyTimeout is how long either side of a copy waits for the other's next step.
const copyTimeout = time.Minute

// copyRequest asks a peer for its archive.
type copyRequest struct {
	Heads    []events.Head             // which the peer's log must bear out
	Segments map[int][sha256.Size]byte // those that need not be sent if they are the same
}

// chunk is one part of the answer: a segment, a failure, or the end.
type chunk struct {
	Segment int
	Data    []byte
	Same    bool // as the asker's, so there is no Data

	Failure string
	Foreign bool // the asker's log has gone another way

	Last     bool
	Restored bool
	Key      streamKey
}

// copyLog replaces the archive with that of a peer from which the stream leads on.
func (n *Node) copyLog(ctx context.Context, m membership) error {
	err := errors.New("no node that holds the log answers")
	for peer := range n.mesh.survey(ctx) {
		if peer.Cluster != m.Cluster || peer.Node == n.options.Name || peer.Behind {
			continue
		}
		began := time.Now()
		if err = n.copyFrom(ctx, peer.Address, m); err == nil {
			n.options.Logger.Info("copied the log from another node", "from", peer.Node, "took", time.Since(began).Round(time.Millisecond).String())
			break
		}
	}
	return err
}

func (n *Node) copyFrom(ctx context.Context, address string, m membership) (err error) {
	r, request := n.replica, copyRequest{Segments: map[int][sha256.Size]byte{}}
	log := r.log.Load()
	if request.Heads, err = lastHeads(ctx, log); err != nil {
		return err
	}
	err = log.Archive().Export(func(number int, data []byte) error {
		request.Segments[number] = sha256.Sum256(data)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	conn, err := n.mesh.dial(ctx, address, copyService)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer closeWith(ctx, conn)()
	if err := errors.Join(extendDeadline(conn), gob.NewEncoder(conn).Encode(request)); err != nil {
		return err
	}
	var key streamKey
	err = store.Replace(r.dir, func(old, folder string) (err error) {
		key, err = r.receive(conn, old, folder)
		return err
	}, r.closeLog)
	if err == nil {
		err = r.join(m, key)
	}
	return errors.Join(err, r.open(ctx, log.LogID()))
}

func (r *replica) receive(conn net.Conn, old, folder string) (streamKey, error) {
	for chunks := gob.NewDecoder(conn); ; {
		var c chunk
		err := errors.Join(extendDeadline(conn), chunks.Decode(&c))
		path := archive.SegmentPath(folder, c.Segment)
		switch {
		case err != nil:
		case c.Foreign:
			err = fmt.Errorf("%s; %w", c.Failure, errForeign)
		case c.Failure != "":
			err = errors.New(c.Failure)
		case c.Last:
			return c.Key, r.setRestored(c.Restored)
		case c.Same && os.Link(archive.SegmentPath(old, c.Segment), path) == nil:
			continue
		case c.Same: // The file system has no links.
			c.Data, err = os.ReadFile(archive.SegmentPath(old, c.Segment))
		}
		if err == nil {
			err = errors.Join(os.WriteFile(path, c.Data, 0o600), durable.Sync(path))
		}
		if err != nil {
			return streamKey{}, err
		}
	}
}

func extendDeadline(conn net.Conn) error { return conn.SetDeadline(time.Now().Add(copyTimeout)) }

// serveCopy is the other side of copyFrom.
func (n *Node) serveCopy(conn net.Conn) {
	defer conn.Close()
	defer closeWith(n.life, conn)()
	chunks := gob.NewEncoder(conn)
	send := func(c chunk) error { return errors.Join(extendDeadline(conn), chunks.Encode(c)) }
	var request copyRequest
	err := errors.Join(extendDeadline(conn), gob.NewDecoder(conn).Decode(&request))
	if err == nil {
		err = n.replica.send(n.life, request, send)
	}
	if err != nil { // The asker may be gone.
		_ = send(chunk{Failure: fmt.Sprintf("node %s says: %v", n.options.Name, err), Foreign: errors.Is(err, errDiffers)})
	}
}

var errDiffers = errors.New("differs from the cluster's")

func (r *replica) send(ctx context.Context, request copyRequest, send func(chunk) error) error {
	// The key is taken first, since a later one would not open all that follows the segments.
	last := chunk{Last: true, Restored: r.restored.Load(), Key: r.progress().Key}
	log := r.log.Load()
	if log == nil {
		return errBehind
	}
	for _, head := range request.Heads {
		if err := checkHead(ctx, log, head); err != nil {
			return err
		}
	}
	err := log.Archive().Export(func(number int, data []byte) error {
		if sum, held := request.Segments[number]; held && sum == sha256.Sum256(data) {
			return send(chunk{Segment: number, Same: true})
		}
		return send(chunk{Segment: number, Data: data})
	})
	if err != nil {
		return err
	}
	return send(last)
}

// checkHead holds the log to another node's record. The hash covers all before it in the lane.
func checkHead(ctx context.Context, log *store.Store, head events.Head) error {
	if head.Position == 0 {
		return nil
	}
	for own, err := range log.Read(ctx, head.Lane, head.Position) {
		if err == nil && own.Position == head.Position && own.Hash != head.Hash {
			return fmt.Errorf("lane %s at position %d %w", head.Lane, head.Position, errDiffers)
		}
		return err // A later record is a recovery, which gave that position up.
	}
	return fmt.Errorf("the asking node has records in lane %s that this one lacks; if that lasts, then %w", head.Lane, errForeign)
}
