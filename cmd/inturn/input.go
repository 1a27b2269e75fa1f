package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
)

// nonEmptyFlag is a flag that may be left out but not empty, so that an unset shell variable cannot
// switch it off.
type nonEmptyFlag string

func (s *nonEmptyFlag) String() string { return string(*s) }
func (s *nonEmptyFlag) Type() string   { return "string" }

func (s *nonEmptyFlag) Set(value string) error {
	if value == "" {
		return errors.New("it is empty; give a value or leave the flag out")
	}
	*s = nonEmptyFlag(value)
	return nil
}

// readInput reads a file, or stdin if the name is "-", and refuses more than limit bytes.
func readInput(cmd *cobra.Command, name string, limit int) ([]byte, error) {
	data, err := interruptible(cmd.Context(), func() ([]byte, error) {
		source := cmd.InOrStdin()
		if name != "-" {
			file, err := os.Open(name)
			if err != nil {
				return nil, exitWith(exitUsage, err)
			}
			defer file.Close()
			source = file
		}
		data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
		if err != nil {
			return nil, exitWith(exitUsage, err)
		}
		return data, nil
	})
	if len(data) > limit {
		return nil, usageErrorf("%s holds more than the limit of %d KiB", inputName(name), limit>>10)
	}
	return data, err
}

// readText is readInput for UTF-8 text. It drops a byte order mark.
func readText(cmd *cobra.Command, name string, limit int) ([]byte, error) {
	data, err := readInput(cmd, name, limit)
	if !utf8.Valid(data) {
		return nil, usageErrorf("%s is not UTF-8 text; if it is UTF-16, convert it first", inputName(name))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func inputName(name string) string {
	if name == "-" {
		return "stdin"
	}
	return name
}

// interruptible gives up on a blocking read when ctx ends. The process exits soon after.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// hasUnreadInput reports whether a pipe or a file on stdin holds bytes, without taking any.
func hasUnreadInput(cmd *cobra.Command) bool {
	file, ok := cmd.InOrStdin().(*os.File)
	if !ok || isTerminal(file) {
		return false
	}
	unread, err := unix.IoctlGetInt(int(file.Fd()), countUnread)
	return err == nil && unread > 0
}

// canAsk reports whether a person would see a question and could answer it.
func canAsk(cmd *cobra.Command) bool {
	return isTerminal(cmd.InOrStdin()) && isTerminal(cmd.ErrOrStderr())
}

// confirm asks a question to which anything but yes means no.
func confirm(cmd *cobra.Command, question string) (bool, error) {
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	answer, err := interruptible(cmd.Context(), func() (string, error) {
		return bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	})
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}
