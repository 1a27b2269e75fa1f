package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/server"
)

func newServeCommand() *cobra.Command {
	var configPath *string
	var logLevel string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway until SIGTERM or SIGINT, which let calls in flight finish. A second signal ends it
at once. SIGHUP reads the configuration again.

The log goes to stderr. With --json it is JSON too, and stdout gets one line once calls are
accepted: {"url":…,"nats":…,"socket":…}.`,
		Example: "  inturn serve\n  inturn serve --config /etc/inturn/inturn.yaml --log-level warn",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger, err := newServeLogger(cmd, logLevel)
			if err != nil {
				return err
			}
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			signal.Ignore(syscall.SIGPIPE) // a log reader that goes away must not end calls in flight
			return server.Run(cmd.Context(), server.Options{
				ConfigPath: *configPath, Version: currentVersion(), Logger: logger, Reload: reload,
				Ready: func(addresses server.Addresses) {
					if !wantsJSON(cmd) {
						return
					}
					if err := printJSON(cmd, addresses); err != nil {
						logger.Warn("cannot print the addresses", "error", err)
					}
				},
			})
		},
	}
	configPath = addConfigFlag(cmd)
	cmd.Flags().StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}

func newServeLogger(cmd *cobra.Command, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, usageErrorf("%q is not a log level; use debug, info, warn or error", levelName)
	}
	options := &slog.HandlerOptions{Level: level}
	if wantsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
}
