package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/backups"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func newKeyCommand() *cobra.Command {
	return newParentCommand("key", "Rotate the key that seals the log", newKeyRotateCommand())
}

func newKeyRotateCommand() *cobra.Command {
	var keyFile keyFileFlags
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Add a key that seals new records from the next start on",
		Long: `Add a key to the key file, in one atomic step. From its next start the gateway seals with it, and
reading keys handed out before cannot open the new records. Old records stay readable, and the
signer stays the same. Back up the key file again afterwards.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := keyFile.path()
			if err != nil {
				return err
			}
			id, err := backups.RotateKey(path)
			if err != nil {
				return err
			}
			rotated := struct {
				File  string `json:"file"`
				KeyID int    `json:"key_id"`
			}{path, id}
			return report(cmd, rotated, "Added key %d to %s. Back up that file, then restart the gateway to seal with the new key.", id, path)
		},
	}
	keyFile.addTo(cmd)
	return cmd
}

// keyFileFlags name the gateway's key file, directly or through the configuration.
type keyFileFlags struct {
	config *string
	key    string
}

func (f *keyFileFlags) addTo(cmd *cobra.Command) {
	f.config = addConfigFlag(cmd)
	cmd.Flags().StringVar(&f.key, "key", "", "the key `FILE`, in place of the one that the configuration names")
	cmd.MarkFlagsMutuallyExclusive("config", "key")
}

func (f *keyFileFlags) path() (string, error) {
	if f.key != "" {
		return f.key, nil
	}
	cfg, err := config.Inspect(*f.config)
	if err != nil {
		return "", err
	}
	return cfg.KeyFile, nil
}
