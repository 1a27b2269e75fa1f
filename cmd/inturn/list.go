package main

import (
	"bufio"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

// pager fetches one page of a list, and the cursor of the next if there is one.
type pager[Item any] func(api.Page) (items []Item, next string, err error)

// whole is the pager of a list that comes in one piece.
func whole[Item any](items []Item) pager[Item] {
	return func(api.Page) ([]Item, string, error) { return items, "", nil }
}

// all yields the items of every page, and ends at the first error.
func (fetch pager[Item]) all() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for page := (api.Page{}); ; {
			items, next, err := fetch(page)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			page.Cursor = next
		}
	}
}

// printTable prints a list as a table, or under --json as {"NAME": [...]}.
func printTable[Item any](cmd *cobra.Command, name string, list pager[Item], heading []string, row func(Item) []string) error {
	if wantsJSON(cmd) {
		return printJSONList(cmd, name, list)
	}
	var rows [][]string
	for item, err := range list.all() {
		if err != nil {
			return err
		}
		rows = append(rows, row(item))
	}
	if rows == nil {
		printStatus(cmd, "No %s.", name)
		return nil
	}
	return text.Table(cmd.OutOrStdout(), heading, rows)
}

// printJSONList prints {"NAME": [...]} while it holds one page in memory.
func printJSONList[Item any](cmd *cobra.Command, name string, list pager[Item]) error {
	out := bufio.NewWriter(cmd.OutOrStdout()) // it keeps a write's error for Flush
	fmt.Fprintf(out, "{%q:[", name)
	separator := ""
	for item, err := range list.all() {
		if err != nil {
			return err
		}
		value, err := encodeJSON(item)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", separator, value)
		separator = ","
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}
