package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

// wantsJSON reports whether --json, which every verb has, was given.
func wantsJSON(cmd *cobra.Command) bool {
	wanted, err := cmd.Flags().GetBool("json")
	return err == nil && wanted
}

// printJSON prints a value on one line.
func printJSON(cmd *cobra.Command, value any) error {
	line, err := encodeJSON(value)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(append(line, '\n'))
	return err
}

func encodeJSON(value any) ([]byte, error) {
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return text.JSON(encoded), err
}

// report prints the value under --json, and otherwise one line of text.
func report(cmd *cobra.Command, value any, format string, args ...any) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, value)
	}
	return printLine(cmd, fmt.Sprintf(format, args...))
}

func printLine(cmd *cobra.Command, line string) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text.Visible(line))
	return err
}

// printStatus prints one line for people on stderr, where it stays out of a result.
func printStatus(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), text.Visible(fmt.Sprintf(format, args...)))
}

// printCard prints a ticket's card, wrapped if w is a terminal.
func printCard(w io.Writer, ticket api.Ticket, short bool) error {
	options := text.CardOptions{Now: time.Now(), Short: short}
	if file, ok := w.(*os.File); ok {
		options.Width, _, _ = term.GetSize(int(file.Fd())) // zero if it is no terminal
	}
	_, err := io.WriteString(w, text.Card(ticket, options))
	return err
}

// isTerminal reports whether a command's input or output is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
