package main

import (
	"errors"

	"github.com/inturn-gateway/inturn/lanes/client"
)

// newClient returns a client for the gateway and the token that the environment names.
func newClient() (*client.Client, error) { return connect("inturn-cli", client.FromEnv()) }

// connect returns a client whose calls are recorded as made by the given program.
func connect(program string, options client.Options) (*client.Client, error) {
	if options.Token == "" {
		return nil, exitWith(exitRefused, errors.New("INTURN_TOKEN is not set; set it to a token from `inturn init` or `inturn token create`"))
	}
	options.UserAgent = program + "/" + currentVersion()
	gateway, err := client.New(options)
	if err != nil {
		return nil, exitWith(exitUsage, err)
	}
	return gateway, nil
}
