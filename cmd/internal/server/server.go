// Package server is inturn serve: it opens the listeners, the log and the gateway, puts the front ends
// in front of it, and takes all that down again in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/cmd/internal/metrics"
	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Files in the data folder.
const (
	indexFolder = "index"
	socketFile  = "inturn.sock"
)

// Options says what to serve.
type Options struct {
	ConfigPath string
	Version    string
	Logger     *slog.Logger
	Reload     <-chan os.Signal // each signal reads the configuration again; may be nil
	Ready      func(Addresses)  // called once calls are accepted; may be nil
}

// Addresses is where clients reach a running gateway.
type Addresses struct {
	URL    string `json:"url"`
	NATS   string `json:"nats"`
	Socket string `json:"socket"` // a path; empty if there is none
}

type server struct {
	Options
	started   *config.Config // what the listeners and the store were opened with
	machine   config.Machine
	listeners *listeners
	metrics   *metrics.Metrics
	connector channels.Connector
	gw        *gateway.Gateway
}

// Run serves until ctx ends. It then lets the calls in flight finish, within the configured limit.
func Run(ctx context.Context, options Options) (err error) {
	s := &server{Options: options, metrics: metrics.New()}
	if s.machine, err = measureMachine(); err != nil {
		return err
	}
	if s.started, err = s.loadConfig(); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go limitHeapGrowth(running)
	if s.started.Cluster != nil {
		return s.runNode(ctx)
	}
	// Ports first: a start that cannot have them leaves nothing behind on disk.
	if s.listeners, err = listen(s.started, options); err != nil {
		return err
	}
	defer s.listeners.close()

	keys, err := loadKeys(s.started, s.Logger)
	if err != nil {
		return err
	}
	log, err := store.Open(ctx, store.Options{Dir: s.started.Data, Logger: s.Logger})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	// Only now that the folder is locked can a socket in it be known for a leftover.
	if err := s.listeners.addSocket(s.started, s.Logger); err != nil {
		return err
	}
	if err := s.startGateway(ctx, log, keys); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.gw.Close()) }()
	return s.serve(ctx)
}

func (s *server) startGateway(ctx context.Context, log *store.Store, keys *events.Keys) error {
	if err := s.inheritNodeMark(log.LogID()); err != nil {
		return err
	}
	marker := filepath.Join(s.started.Data, store.RestoredFile)
	_, err := os.Stat(marker)
	restored := err == nil
	if !restored && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	s.gw, err = gateway.Start(ctx, s.gatewayOptions(log, keys, restored))
	if err != nil || !restored {
		return err
	}
	if err := errors.Join(os.Remove(marker), durable.Sync(s.started.Data)); err != nil {
		return errors.Join(fmt.Errorf("the restore is recorded, but its marker cannot be removed: %w", err), s.gw.Close())
	}
	return nil
}

func (s *server) gatewayOptions(log gateway.Store, keys *events.Keys, restored bool) gateway.Options {
	return gateway.Options{
		Store:     log,
		Keys:      keys,
		Config:    s.started,
		IndexPath: s.indexPath(),
		MarkPath:  s.started.MarkFile,
		Logger:    s.Logger,
		Connect: func(c *config.Config, vault config.Vault) (gateway.Channels, error) {
			return s.connector.Connect(c.Channels(), vault)
		},
		Alive:    peer.Alive,
		Restored: restored,
		Observe:  s.metrics.Observe,
	}
}

func (s *server) indexPath() string { return filepath.Join(s.started.Data, indexFolder) }

func (s *server) ready(addresses Addresses) {
	s.Logger.Info("serving", "version", s.Version, "url", addresses.URL, "nats", addresses.NATS, "socket", addresses.Socket, "data", s.started.Data)
	if s.Ready != nil {
		s.Ready(addresses)
	}
}

func (s *server) serve(ctx context.Context) error {
	addresses := s.listeners.addressesWith(s.listeners.nats.Addr())
	serving := s.startFrontEnds(addresses)
	defer serving.close()

	s.ready(addresses)
	for {
		select {
		case <-s.Reload:
			s.reload(ctx)
		case err := <-serving.failed:
			s.shutDown(ctx)
			return fmt.Errorf("accepting connections: %w", err)
		case <-ctx.Done():
			s.shutDown(ctx)
			return nil
		}
	}
}

// shutDown runs while the front ends are still open, so that callers get their answers, and new ones a 503.
func (s *server) shutDown(ctx context.Context) {
	limit := s.gw.Config().Limits.Shutdown
	s.Logger.Info("stopping; calls in flight may finish", "limit", limit.String())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	s.gw.Shutdown(ctx)
	if ctx.Err() != nil {
		s.Logger.Warn("limits.shutdown has passed; a call still in flight will be unknown", "limit", limit.String())
	}
}
