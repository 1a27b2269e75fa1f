package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/projections/auditor"
)

func newAuditKeyCommand() *cobra.Command {
	var (
		keyFile keyFileFlags
		out     string
	)
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the reading key, which can decrypt the log and do nothing else",
		Long: `Derive the reading key from the gateway's key file. It opens every request, result and name in
the log, so hand it over as a secret. It cannot sign a checkpoint, open the vault or run a gateway.
After inturn key rotate, an auditor needs a new one.`,
		Example: `  inturn audit key --out reading.key`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := keyFile.path()
			if err != nil {
				return err
			}
			keys, err := auditor.ReadKeys(path)
			if err != nil {
				return err
			}
			key := keys.ReadingKey.Encode()
			switch {
			case out != "-":
				if err := writeNewFile(out, key); err != nil {
					return err
				}
				return report(cmd, savedFile{out}, "Wrote the reading key to %s. The signer is %s", out, keys.Signer())
			case wantsJSON(cmd):
				return printJSON(cmd, struct {
					ReadingKey string `json:"reading_key"`
					Signer     string `json:"signer"`
				}{string(key), keys.Signer()})
			default:
				_, err = cmd.OutOrStdout().Write(key)
				return err
			}
		},
	}
	keyFile.addTo(cmd)
	cmd.Flags().StringVarP(&out, "out", "o", "-", "a new `FILE` to write, or - for standard output")
	return cmd
}

// writeNewFile replaces nothing, because the file in the way may be the only copy of a key.
func writeNewFile(path string, secret []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; name a new file with --out", err)
	}
	_, err = file.Write(secret)
	return errors.Join(err, file.Close())
}
