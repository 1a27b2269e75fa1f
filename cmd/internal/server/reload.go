package server

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config"
)

// reload puts the configuration file in force, whole or not at all, and returns it or nil.
func (s *server) reload(ctx context.Context) *config.Config {
	loaded, err := s.apply(ctx)
	if err != nil {
		s.Logger.Error("reload refused; the old configuration stays in force", "error", err)
		return nil
	}
	if settings := needRestart(s.started, loaded); settings != nil {
		s.Logger.Warn("these settings changed, and take effect only after a restart", "settings", strings.Join(settings, ", "))
	}
	s.Logger.Info("configuration reloaded", "sha256", loaded.SHA256)
	return loaded
}

func (s *server) apply(ctx context.Context) (*config.Config, error) {
	loaded, err := s.loadConfig()
	if err != nil {
		return nil, err
	}
	if (loaded.Cluster == nil) != (s.started.Cluster == nil) {
		return nil, errors.New("the setting cluster was added or removed, which takes a restart")
	}
	certificate, err := loadCertificate(loaded.TLS)
	if err != nil {
		return nil, err
	}
	if s.gw != nil { // a standby has none
		if err := s.gw.Reload(ctx, loaded); err != nil {
			return nil, err
		}
	}
	if certificate != nil {
		s.listeners.certificate.Store(certificate)
	}
	return loaded, nil
}

func needRestart(started, loaded *config.Config) (settings []string) {
	note := func(setting string, changed bool) {
		if changed {
			settings = append(settings, setting)
		}
	}
	note("listen", started.Listen != loaded.Listen)
	note("nats_listen", started.NATSListen != loaded.NATSListen)
	note("socket", started.Socket != loaded.Socket)
	note("tls", (started.TLS == nil) != (loaded.TLS == nil))
	note("data", started.Data != loaded.Data)
	note("key_file", started.KeyFile != loaded.KeyFile)
	note("mark_file", started.MarkFile != loaded.MarkFile)
	note("limits.connections", started.Limits.Connections != loaded.Limits.Connections)
	if was, is := started.Cluster, loaded.Cluster; was != nil {
		note("cluster", was.Node != is.Node || was.Listen != is.Listen || !slices.Equal(was.Peers, is.Peers))
	}
	return settings
}
