package store

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/broker"
)

// setLastRunAside keeps the streams that the last run left. A start does not read the full segments,
// so it cannot know yet whether they will be needed for a repair.
func (l *laneStreams) setLastRunAside() error {
	streams, kept := l.store.path(server.JetStreamStoreDir), l.store.path(lastRunFolder)
	if err := l.dropLastRun(); err != nil {
		return err
	}
	// A node repairs from the others, and may miss an erasure when it copies their segments.
	if exists(streams) && !l.store.options.Replica && os.Mkdir(kept, 0o700) == nil {
		_ = os.Rename(streams, filepath.Join(kept, server.JetStreamStoreDir)) // On a full disk they are deleted.
	}
	return os.RemoveAll(streams)
}

func (l *laneStreams) dropLastRun() error {
	l.lastRun.Lock()
	defer l.lastRun.Unlock()
	return os.RemoveAll(l.store.path(lastRunFolder))
}

// copies yields the lane and the records of each stream, first of the last run and then of this one.
func (l *laneStreams) copies(yield func(string, iter.Seq[events.Record]) bool) {
	l.lastRun.Lock()
	defer l.lastRun.Unlock()
	brokers := []*broker.Broker{nil, l.broker.Load()}
	if kept := l.store.path(lastRunFolder); exists(kept) {
		var err error
		if brokers[0], err = l.startBroker(kept); err == nil {
			defer brokers[0].Stop()
		} else {
			l.store.options.Logger.Warn("the lanes' streams of the last run do not open", "error", err)
		}
	}
	for _, b := range brokers {
		for _, name := range streamNames(b) {
			if !yield(strings.TrimPrefix(name, streamPrefix), streamRecords(b, name)) {
				return
			}
		}
	}
}

func streamNames(b *broker.Broker) (names []string) {
	if b != nil {
		for name := range b.JetStream.StreamNames(context.Background()).Name() {
			names = append(names, name)
		}
	}
	return names
}

// streamRecords yields those that can be read.
func streamRecords(b *broker.Broker, name string) iter.Seq[events.Record] {
	return func(yield func(events.Record) bool) {
		stream, err := b.JetStream.Stream(context.Background(), name)
		if err != nil {
			return
		}
		state := stream.CachedInfo().State
		for sequence := state.FirstSeq; sequence <= state.LastSeq; sequence++ {
			for _, record := range fetch(context.Background(), stream, sequence) {
				if !yield(record) {
					return
				}
			}
		}
	}
}
