package target

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/channels/ssh/staging"
)

// SSH is a recording SSH target. It runs nothing: it takes any command from any user who has
// ClientKey, and until told otherwise answers "ok N" with exit status 0.
type SSH struct {
	*Recorder
	Addr       string // such as 127.0.0.1:40123
	ClientKey  []byte // the private key that may log in, in OpenSSH's format
	KnownHosts string // this server's line for a known_hosts file, with its newline

	config   *ssh.ServerConfig
	listener net.Listener
	open     sync.Map // of net.Conn
}

// StartSSH starts an SSH target with fresh keys on a free loopback port.
func StartSSH() (*SSH, error) {
	host, _, hostErr := newKey()
	client, clientFile, clientErr := newKey()
	if err := errors.Join(hostErr, clientErr); err != nil {
		return nil, fmt.Errorf("make the SSH target's keys: %w", err)
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("start the SSH target: %w", err)
	}
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), client.PublicKey().Marshal()) {
				return nil, errors.New("not the target's client key")
			}
			return &ssh.Permissions{}, nil
		},
	}
	config.AddHostKey(host)
	addr := listener.Addr().String()
	t := &SSH{
		Recorder:   newRecorder(acknowledgeCommand),
		Addr:       addr,
		ClientKey:  clientFile,
		KnownHosts: knownhosts.Line([]string{addr}, host.PublicKey()) + "\n",
		config:     config,
		listener:   listener,
	}
	go t.accept()
	return t, nil
}

// Close stops the target and drops its connections. The arrivals stay readable.
func (t *SSH) Close() {
	t.stop()
	_ = t.listener.Close()
	t.DropConnections()
}

// DropConnections closes every open connection, as a server does when it restarts.
func (t *SSH) DropConnections() {
	for conn := range t.open.Range {
		_ = conn.(net.Conn).Close()
	}
}

func (t *SSH) accept() {
	defer t.DropConnections() // One may have been accepted during Close.
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		t.connected()
		t.open.Store(conn, nil)
		go t.serveConnection(conn)
	}
}

func (t *SSH) serveConnection(conn net.Conn) {
	defer t.open.Delete(conn)
	defer conn.Close()
	server, channels, requests, err := ssh.NewServerConn(conn, t.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if opening.ChannelType() != "session" {
			_ = opening.Reject(ssh.UnknownChannelType, "only sessions are served")
			continue
		}
		if session, requests, err := opening.Accept(); err == nil {
			go t.serveSession(server, session, requests)
		}
	}
}

func (t *SSH) serveSession(server *ssh.ServerConn, session ssh.Channel, requests <-chan *ssh.Request) {
	defer session.Close()
	a, ok := awaitCommand(requests)
	if !ok {
		return
	}
	go ssh.DiscardRequests(requests)
	a.User = server.User()
	if !receiveStdin(session, &a) {
		return
	}
	answer := t.serve(a)
	if answer.Lose {
		_ = server.Close()
		return
	}
	_, _ = session.Write(answer.Stdout)
	_, _ = session.Stderr().Write(answer.Stderr)
	if answer.Then != nil {
		_, _ = session.Write(answer.Then())
	}
	status := struct{ Status uint32 }{uint32(answer.ExitCode & 0xff)}
	_, _ = session.SendRequest("exit-status", false, ssh.Marshal(status))
}

// receiveStdin does what a shell would do with a staged command, and reports whether the command
// starts. Any other has started already, however its input ends.
func receiveStdin(session ssh.Channel, a *Arrival) bool {
	command, size, staged := staging.Unwrap(a.Command)
	if staged {
		_, _ = io.WriteString(session.Stderr(), staging.Begun)
	}
	a.Command = command
	a.Stdin, _ = io.ReadAll(session)
	if !staged {
		return true
	}
	if len(a.Stdin) != size {
		return false
	}
	_, _ = io.WriteString(session.Stderr(), staging.Done)
	return true
}

// awaitCommand reads a session's requests up to its exec request (RFC 4254, 6.4 and 6.5).
func awaitCommand(requests <-chan *ssh.Request) (Arrival, bool) {
	env := map[string]string{}
	for request := range requests {
		var variable struct{ Name, Value string }
		var exec struct{ Command string }
		switch {
		case request.Type == "env" && ssh.Unmarshal(request.Payload, &variable) == nil:
			env[variable.Name] = variable.Value
			_ = request.Reply(true, nil)
		case request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil:
			_ = request.Reply(true, nil)
			a := Arrival{Command: exec.Command}
			a.stamp(env["INTURN_LANE"], env["INTURN_TICKET"], env["INTURN_ATTEMPT"])
			return a, true
		default:
			_ = request.Reply(false, nil)
		}
	}
	return Arrival{}, false
}

func acknowledgeCommand(a Arrival) Answer {
	return Answer{Stdout: fmt.Appendf(nil, "ok %d\n", a.Seq)}
}
