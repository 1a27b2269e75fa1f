package mcptest

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// Main turns a test binary into the server if it was started as one. TestMain calls it first.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != serverFlag {
		return
	}
	signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE) // as stubborn as a server can be
	s := &server{dir: os.Args[2], replies: make(chan string)}
	fmt.Println("a greeting that is no message")
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 8<<20)
	var calls sync.WaitGroup
	for lines.Scan() {
		if line := lines.Text(); gjson.Valid(line) {
			calls.Go(func() { s.handle(line) })
		}
	}
	calls.Wait()
	os.Exit(0)
}

type server struct {
	dir     string
	replies chan string // to the server's own requests
	writing sync.Mutex
}

func (s *server) say(format string, args ...any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	fmt.Printf(format+"\n", args...)
}

func (s *server) log(format string, args ...any) {
	if file, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, format+"\n", args...)
		_ = file.Close()
	}
}

func (s *server) handle(line string) {
	request := gjson.Parse(line)
	var rest string
	switch method := request.Get("method").Str; method {
	case "":
		s.replies <- line
	case "initialize":
		rest = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{},"prompts":{}},"instructions":"Be brief."}`
	case "tools/list":
		tools, _ := os.ReadFile(filepath.Join(s.dir, "tools"))
		rest = fmt.Sprintf(`"result":{"tools":[%s]}`, tools)
	case "resources/list":
		rest = `"result":{"resources":[{"uri":"note://a","name":"a"}]}`
	case "resources/read":
		rest = `"result":{"contents":[{"uri":` + request.Get("params.uri").Raw + `,"text":"a note"}]}`
	case "prompts/get":
		rest = `"result":{"messages":[{"role":"user","content":{"type":"text","text":` + request.Get("params.arguments.name").Raw + `}}]}`
	case "tools/call":
		s.log("%s %s", request.Get("params.name").Str, request.Get("params._meta.inturn/ref").Str)
		rest = s.call(request.Get("params.name").Str, request.Get("params.arguments"))
	}
	if rest != "" {
		s.say(`{%s,"jsonrpc":"2.0","id":%s}`, rest, request.Get("id").Raw)
	}
}

// call returns the members of the answer, apart from its id.
func (s *server) call(tool string, args gjson.Result) string {
	text := args.Raw
	switch tool {
	case "reply":
		return args.Get("with").Str
	case "pid":
		text = fmt.Sprint(os.Getpid())
	case "env":
		text = strings.Join(append(os.Environ(), os.Args[3:]...), "\n")
	case "large":
		text = strings.Repeat("x", int(args.Get("bytes").Int()))
	case "die":
		fmt.Fprintln(os.Stderr, "giving up on", os.Getenv("API_KEY"))
		os.Exit(3)
	case "ask":
		s.say(`{"jsonrpc":"2.0","id":"own","method":%s,"params":{}}`, args.Get("method").Raw)
		text = <-s.replies
	case "announce":
		s.say(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
	case "hold":
		for !exists(filepath.Join(s.dir, "release-"+args.Get("until").Str)) && exists(s.dir) {
			time.Sleep(5 * time.Millisecond)
		}
		s.log("released %s", args.Get("until").Str)
	}
	return fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}]}`, gjson.AppendJSONString(nil, text))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
