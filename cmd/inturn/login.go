package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

// loginPatience is how long a person has to sign in at the provider.
const loginPatience = 10 * time.Minute

func newLoginCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in through the gateway's OpenID provider, and print a token",
		Long: `Print a link to the gateway's OpenID provider, wait until you have signed in there, and print a
token alone on stdout. The token lasts for 12 hours, while the provider confirms your groups.

It is saved nowhere, because an agent that could read it could approve its own calls.`,
		Example: `  export INTURN_TOKEN=$(inturn login)
  inturn login --port 7450    # on a remote host, after ssh -L 7450:127.0.0.1:7450`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := client.FromEnv()
			options.Token, options.UserAgent = "", "inturn-cli/"+currentVersion()
			gateway, err := client.New(options)
			if err != nil {
				return exitWith(exitUsage, err)
			}
			token, err := login(cmd, gateway, port)
			if err != nil {
				return err
			}
			printStatus(cmd, "Signed in as %s.", text.Visible(token.Name))
			return report(cmd, token, "%s", token.Token)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the `PORT` on 127.0.0.1 that the browser comes back to (default: any free one)")
	return cmd
}

func login(cmd *cobra.Command, gateway *client.Client, port uint16) (api.SignInToken, error) {
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), loginPatience, errors.New("nobody signed in within 10 minutes; run inturn login again"))
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return api.SignInToken{}, fmt.Errorf("%w; choose another --port", err)
	}
	defer listener.Close()
	begun, err := gateway.BeginSignIn(ctx, api.NewSignIn{Port: listener.Addr().(*net.TCPAddr).AddrPort().Port()})
	if err != nil {
		return api.SignInToken{}, err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Open this link in a browser to sign in:\n\n%s\n\n", text.Visible(begun.URL))
	answer, err := awaitBrowser(ctx, listener, begun.State)
	if err != nil {
		return api.SignInToken{}, err
	}
	if refusal := answer.Get("error"); refusal != "" {
		return api.SignInToken{}, exitWith(exitRefused, fmt.Errorf("the provider did not sign you in: %.200q", refusal))
	}
	return gateway.FinishSignIn(ctx, api.SignInCode{Code: answer.Get("code"), Verifier: begun.Verifier})
}

// awaitBrowser returns the query of the first request that belongs to this sign-in.
func awaitBrowser(ctx context.Context, listener net.Listener, state string) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that inturn login is waiting for.", http.StatusBadRequest)
			return
		}
		const farewell = "You can close this window and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(farewell)))
		fmt.Fprint(w, farewell)
		_ = http.NewResponseController(w).Flush() // the sign-in does not depend on it
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
