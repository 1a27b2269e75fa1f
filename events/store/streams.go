package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/clock"
)

const (
	streamPrefix = "lane-"
	// maxStreams is how many lanes have a stream, and how many may get one in a minute.
	maxStreams = 1024
	// A stream keeps the last shortBytes of its lane. One in longShare may grow to streamBytes when it
	// is full, and so may any that gets a larger record. If all did, they would take 4 GiB of the disk.
	shortBytes, streamBytes = 64 << 10, 4 << 20
	longShare               = 16
	// messageBytes is the size up to which records share a message.
	messageBytes = 16 << 10
	// A record above largestMessage is left out, as it would be all that the stream holds.
	largestMessage = streamBytes - messageBytes
	// recentMessages is how many of those that were read stay in memory.
	recentMessages = 32

	// publishEvery is how long records gather.
	publishEvery = time.Second
	// While commits are coming, publishing rests so many times as long as it has worked.
	restFactor  = 15
	readTimeout = time.Second
	// closeTimeout bounds the publishing at a stop. After a long load the streams can be minutes behind.
	closeTimeout = 10 * time.Second
)

// laneStreams publishes each live lane's records to a stream of its own. The streams are on a
// server that does not sync, and begin empty at each start. Whatever they lack, the archive answers.
type laneStreams struct {
	store *Store
	limit int
	wake  chan struct{}

	publishing sync.Mutex
	broker     atomic.Pointer[broker.Broker] // started with the first stream
	lastRun    sync.Mutex                    // held while its folder is read or deleted

	mu      sync.Mutex
	live    *simplelru.LRU[string, *laneStream]
	recent  *simplelru.LRU[messageKey, []events.Record] // a ticket is read in several steps
	admit   *rate.Limiter
	long    int // of the live streams
	passed  int // appends that got no stream since the last round
	waiting []*laneStream
}

type laneStream struct {
	lane  string
	next  uint64 // the first position that is not published
	bytes int    // of its messages

	// Under mu.
	waits    bool
	long     bool
	handle   jetstream.Stream // nil until the stream is made
	messages []message
	// A stream that falls behind goes on at floor, since the records from there on fill it by
	// themselves. nextFloor takes its place once that is true of those after it.
	floor, nextFloor uint64
	sinceNextFloor   int // in bytes
}

// count notes an append to the stream's lane. The caller holds mu.
func (st *laneStream) count(records []events.Record) {
	if st.sinceNextFloor >= streamBytes {
		st.floor, st.nextFloor, st.sinceNextFloor = st.nextFloor, records[0].Position, 0
	}
	for i := range records {
		if size := len(records[i].Raw); size <= largestMessage {
			st.sinceNextFloor += size
		}
	}
}

// message says which records a message of a stream holds.
type message struct {
	sequence, first, last uint64
	bytes                 int
}

type messageKey struct {
	stream   *laneStream
	sequence uint64
}

func newLaneStreams(s *Store) (*laneStreams, error) {
	var files syscall.Rlimit // Each stream keeps one open.
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return nil, err
	}
	l := &laneStreams{store: s, limit: cmp.Or(s.options.maxStreams, int(min(maxStreams, files.Cur/8))), wake: make(chan struct{}, 1)}
	l.admit = rate.NewLimiter(rate.Limit(l.limit)/60, l.limit)
	l.live, _ = simplelru.NewLRU[string, *laneStream](math.MaxInt, nil) // It refuses only a size below 1.
	l.recent, _ = simplelru.NewLRU[messageKey, []events.Record](recentMessages, nil)
	return l, l.setLastRunAside()
}

func (l *laneStreams) startBroker(dir string) (*broker.Broker, error) {
	return broker.Start(&server.Options{DontListen: true, StoreDir: dir}, l.store.options.Logger)
}

// note has a commit's lanes wait for their turn.
func (l *laneStreams) note(c *archive.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, records := range c.Appends {
		st, found := l.live.Get(records[0].Lane)
		if !found {
			if !l.admit.Allow() {
				l.passed++
				continue
			}
			st = &laneStream{lane: records[0].Lane, next: records[0].Position}
			l.live.Add(st.lane, st)
		}
		if st.count(records); !st.waits {
			st.waits, l.waiting = true, append(l.waiting, st)
			signal(l.wake)
		}
	}
}

func (l *laneStreams) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		}
		if clock.Sleep(ctx, publishEvery) {
			began, before := time.Now(), l.store.archive.Sequence()
			l.publishWaiting(ctx, func() {
				reached := l.store.archive.Sequence()
				if reached != before {
					clock.Sleep(ctx, min(restFactor*time.Since(began), publishEvery))
				}
				began, before = time.Now(), reached
			})
		}
	}
}

func (l *laneStreams) close() {
	l.mu.Lock()
	l.passed = 0
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	l.publishWaiting(ctx, func() {})
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.mu.Lock()
	l.live.Purge()
	l.mu.Unlock()
	if b := l.broker.Swap(nil); b != nil {
		b.Stop()
	}
	_ = l.dropLastRun() // or else the next start does
}

// publishWaiting leaves the lanes that it has not begun with waiting, if ctx ends.
func (l *laneStreams) publishWaiting(ctx context.Context, pause func()) {
	l.mu.Lock()
	waiting, inBurst := l.waiting, l.passed > l.limit/4
	l.waiting, l.passed = nil, 0
	if inBurst { // New streams wait for its end, since most would give way before they were read.
		waiting = slices.DeleteFunc(waiting, func(st *laneStream) bool {
			if st.handle == nil && l.live.Contains(st.lane) {
				l.waiting = append(l.waiting, st)
			}
			return st.handle == nil
		})
		signal(l.wake)
	}
	l.mu.Unlock()
	l.shrink()
	for i, st := range waiting {
		if ctx.Err() != nil {
			l.mu.Lock()
			l.waiting = append(l.waiting, waiting[i:]...)
			l.mu.Unlock()
			return
		}
		l.shrink()
		if err := l.publish(st); err != nil {
			l.store.options.Logger.Warn("a lane's stream failed and is dropped; the archive has its records", "lane", st.lane, "error", err)
			l.drop(st.lane)
		}
		pause()
	}
}

// shrink drops the streams that were written least recently, and all of them if the disk runs low.
func (l *laneStreams) shrink() {
	limit := l.limit
	if d, err := l.store.options.measureDisk(l.store.options.Dir); err != nil || d.free < d.readReserve() {
		limit, _ = 0, l.dropLastRun() // It is tried again.
	}
	for {
		l.mu.Lock()
		lane, _, _ := l.live.GetOldest()
		count := l.live.Len()
		l.mu.Unlock()
		if count <= limit {
			return
		}
		l.drop(lane)
	}
}

// drop deletes a lane's stream. The lane's next append begins another.
func (l *laneStreams) drop(lane string) {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.mu.Lock()
	st, found := l.live.Peek(lane)
	if l.live.Remove(lane); found && st.long {
		l.long--
	}
	l.mu.Unlock()
	b := l.broker.Load()
	if !found || b == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	if err := b.JetStream.DeleteStream(ctx, streamPrefix+lane); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		l.store.options.Logger.Error("a lane's stream cannot be deleted before the next start", "lane", lane, "error", err)
	}
}

// publish brings a lane's stream as far as the archive.
func (l *laneStreams) publish(st *laneStream) error {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.mu.Lock()
	current, _ := l.live.Peek(st.lane)
	st.waits, st.next = false, max(st.next, st.floor)
	l.mu.Unlock()
	if current != st {
		return nil
	}
	var data []byte
	m := message{first: st.next}
	for record, err := range l.store.archive.Read(context.Background(), st.lane, st.next) {
		if err == nil && len(data) > 0 && len(data)+len(record.Raw) > messageBytes {
			err, data, m.first = l.send(st, m, data), data[:0], m.last+1
		}
		if err != nil {
			return err
		}
		data, m.last = append(data, record.Raw...), record.Position
	}
	if len(data) == 0 {
		return nil
	}
	return l.send(st, m, data)
}

func (l *laneStreams) send(st *laneStream, m message, data []byte) (err error) {
	if st.next, m.bytes = m.last+1, len(data); len(data) > largestMessage {
		return nil
	}
	b := l.broker.Load()
	if b == nil {
		if b, err = l.startBroker(l.store.options.Dir); err != nil {
			return err
		}
		l.broker.Store(b)
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	js, handle := b.JetStream, st.handle
	config := jetstream.StreamConfig{Name: streamPrefix + st.lane, Storage: jetstream.FileStorage, MaxBytes: shortBytes, Duplicates: 100 * time.Millisecond}
	if handle == nil {
		handle, err = js.CreateStream(ctx, config)
	}
	m.bytes += len(config.Name) + 64 // at least what JetStream counts beside the data
	if err == nil && l.lengthen(st, m.bytes) {
		config.MaxBytes = streamBytes
		handle, err = js.UpdateStream(ctx, config)
	}
	if err != nil {
		return err
	}
	ack, err := js.Publish(ctx, config.Name, data)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	m.sequence = ack.Sequence
	st.handle, st.messages, st.bytes = handle, append(st.messages, m), st.bytes+m.bytes
	for int64(st.bytes) > handle.CachedInfo().Config.MaxBytes {
		st.messages, st.bytes = st.messages[1:], st.bytes-st.messages[0].bytes
	}
	return nil
}

// lengthen reports whether a stream is to become a long one for its next message, and counts it if so.
func (l *laneStreams) lengthen(st *laneStream, bytes int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if st.long || st.bytes+bytes <= shortBytes || bytes <= shortBytes && l.long*longShare >= l.limit {
		return false
	}
	st.long, l.long = true, l.long+1
	return true
}

// read returns a lane's records from a position to the end of their message, or nil if its stream
// does not have them.
func (l *laneStreams) read(ctx context.Context, lane string, from uint64) []events.Record {
	l.mu.Lock()
	st, found := l.live.Peek(lane)
	if !found || len(st.messages) == 0 || from > st.messages[len(st.messages)-1].last {
		l.mu.Unlock()
		return nil
	}
	m := st.messages[sort.Search(len(st.messages), func(i int) bool { return st.messages[i].last >= from })]
	handle := st.handle
	records, cached := l.recent.Get(messageKey{st, m.sequence})
	l.mu.Unlock()
	if m.first > from {
		return nil
	}
	if !cached {
		if records = fetch(ctx, handle, m.sequence); len(records) == 0 || records[len(records)-1].Position != m.last {
			records = nil
		}
		l.mu.Lock()
		if records != nil && m.bytes <= 2*messageBytes {
			l.recent.Add(messageKey{st, m.sequence}, records)
		}
		current, _ := l.live.Peek(lane)
		damaged := records == nil && current == st && m.sequence > st.messages[0].sequence // and not just pushed out
		l.mu.Unlock()
		if damaged && ctx.Err() == nil {
			l.drop(lane)
		}
	}
	return records[sort.Search(len(records), func(i int) bool { return records[i].Position >= from }):]
}

// fetch returns the records of a message, or nil if it cannot be read.
func fetch(ctx context.Context, stream jetstream.Stream, sequence uint64) (records []events.Record) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	stored, err := stream.GetMsg(ctx, sequence)
	if err != nil {
		return nil
	}
	for record, err := range events.ParseRecords(stored.Data) {
		if err != nil {
			return nil
		}
		records = append(records, record)
	}
	return records
}
