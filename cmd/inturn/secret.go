package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// maxTypedSecret is where package term silently ends a line.
const maxTypedSecret = 4096

func newSecretCommand() *cobra.Command {
	return newParentCommand("secret", "Set, list and remove the vault's secrets (needs the role admin)",
		newSetSecretCommand(), newListSecretsCommand(), newRemoveSecretCommand())
}

func newSetSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set NAME",
		Short: "Put a secret in the vault",
		Long: `Put a secret in the vault, for the configuration to use as {vault: NAME}. The value comes from a
hidden prompt, or from stdin without its final line ends. It never comes from the command line.`,
		Example: `  inturn secret set docs-token
  inturn secret set deploy-key < id_ed25519`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.Contains(args[0], "=") {
				return errors.New("give only the secret's name; its value comes from the prompt or stdin, since others can read a command line")
			}
			return nil
		},
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			value, err := readSecret(cmd)
			if err != nil {
				return err
			}
			secret := api.SecretValue{Value: strings.TrimRight(string(value), "\r\n")}
			if secret.Value == "" {
				return usageErrorf("the value is empty; type it at the prompt or give it on stdin")
			}
			if err := gateway.SetSecret(cmd.Context(), args[0], secret); err != nil {
				return err
			}
			return report(cmd, secretChange{Set: args[0]}, "secret %s set", args[0])
		}),
	}
}

func readSecret(cmd *cobra.Command) ([]byte, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return readText(cmd, "-", api.MaxSecretBytes)
	}
	state, err := term.MakeRaw(stdin) // before the prompt, so that a quick paste is not echoed
	if err != nil {
		return nil, err
	}
	screen := struct {
		io.Reader
		io.Writer
	}{os.Stdin, cmd.ErrOrStderr()}
	value, err := interruptible(cmd.Context(), func() (string, error) {
		return term.NewTerminal(screen, "").ReadPassword("Value (hidden): ")
	})
	if errors.Is(err, io.EOF) { // Ctrl-C or Ctrl-D
		err = exitWith(exitInterrupted, errors.New("no secret was set"))
	}
	if len(value) >= maxTypedSecret || strings.HasPrefix(value, "-----BEGIN") {
		err = usageErrorf("the prompt takes only one short line; pass a key or any other long value on stdin")
	}
	return []byte(value), errors.Join(err, term.Restore(stdin, state))
}

func newListSecretsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the vault's secrets, without their values",
		Example: "  inturn secret list",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			found, err := gateway.Secrets(cmd.Context())
			if err != nil {
				return err
			}
			return printTable(cmd, "secrets", whole(found.Secrets), []string{"NAME", "SET BY", "SET AT"}, func(s api.Secret) []string {
				return []string{s.Name, s.SetBy, s.SetAt.UTC().Format(time.RFC3339)}
			})
		}),
	}
}

func newRemoveSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a secret out of the vault",
		Example: "  inturn secret remove docs-token",
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			if err := gateway.RemoveSecret(cmd.Context(), args[0]); err != nil {
				return err
			}
			return report(cmd, secretChange{Removed: args[0]}, "secret %s removed", args[0])
		}),
	}
}

// secretChange is the --json of set and remove.
type secretChange struct {
	Set     string `json:"set,omitzero"`
	Removed string `json:"removed,omitzero"`
}
