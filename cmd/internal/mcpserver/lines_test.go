package mcpserver

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestABadLineIsAnsweredAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	stdin, typed := io.Pipe()
	printed, stdout := io.Pipe()
	stash := new(argumentStash)
	ctx := withScope(t.Context(), requestScope{lifetime: t.Context(), stash: stash})
	ended := make(chan error, 1)
	go func() { ended <- newToolServer("test", false).sdk.Run(ctx, newLines(stdin, stdout, stash)) }()

	const ping = `{"jsonrpc":"2.0","id":7,"method":"ping"}`
	large := `"method":"tools/call","params":{"name":"wait_ticket","arguments":{"x":"` + strings.Repeat("x", largeMessage) + `"}}}`
	answers := bufio.NewReader(printed)
	for _, c := range []struct{ line, want string }{
		{"hello", `"id":null,"error":{"code":-32700`},
		{`{"jsonrpc":"2.0","id":1,`, `"code":-32700`},
		{ping + ping, `"code":-32700`},
		{"\xff\xfe{\x00", `"code":-32700`},
		{`42`, `"id":null,"error":{"code":-32600`},
		{`[]`, `"code":-32600`},
		{`{"params":{"id":1},"id":"a","method":"ping"}`, `"id":"a","error":{"code":-32600`},
		{`{"id":3,"x":"` + strings.Repeat("x", maxLine), `"id":3,"error":{"code":-32600,"message":"the line is longer`},
		{"\ufeff" + ping + "\r", `"id":7,"result"`},
		{"\n \r\n" + ping, `"id":7,"result"`},
		{"[" + ping + ",1]", `}},{"jsonrpc":"2.0","id":7,"result":{}}]`},
		{`{"jsonrpc":"1.0","id":4,` + large, `"id":4,"error"`},
		{`{"jsonrpc":"2.0","id":5,` + large, `"id":5,"error"`}, // before initialize
		{`{"jsonrpc":"2.0",` + large + "\n" + ping, `"id":7,"result"`},
	} {
		go fmt.Fprintln(typed, c.line)
		if got, err := answers.ReadString('\n'); !strings.Contains(got, c.want) {
			t.Fatalf("%.60q: got %q, %v; want %s", c.line, got, err, c.want)
		}
	}
	for range stash.held.Range {
		t.Error("the arguments of a refused call are still held")
	}
	typed.Close()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
