package target

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Postgres is a recording PostgreSQL target. It lets any user in and runs no SQL. A transaction arrives
// with its COMMIT, and has its statements as the Command. Asked about a transaction afterwards, it says
// that it has restarted, which is the one case in which a lost answer needs a person.
type Postgres struct {
	*Recorder
	URL string // such as postgres://drill@127.0.0.1:40123/drill

	listener net.Listener
	hangUp   context.CancelFunc
}

// StartPostgres starts a PostgreSQL target on a free loopback port.
func StartPostgres() (*Postgres, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("start the PostgreSQL target: %w", err)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	t := &Postgres{newRecorder(func(Arrival) Answer { return Answer{} }), "postgres://drill@" + listener.Addr().String() + "/drill", listener, hangUp}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			t.connected()
			go t.serveConn(ctx, conn)
		}
	}()
	return t, nil
}

// Close stops the target and drops its connections. The arrivals stay readable.
func (t *Postgres) Close() {
	t.stop()
	t.hangUp()
	_ = t.listener.Close()
}

func (t *Postgres) serveConn(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	s := &sqlSession{Backend: pgproto3.NewBackend(conn, conn), status: 'I'}
	first, _ := s.ReceiveStartupMessage()
	if _, ok := first.(*pgproto3.StartupMessage); !ok {
		return
	}
	s.Send(&pgproto3.AuthenticationOk{})
	for name, value := range map[string]string{"server_version": "18.0", "client_encoding": "UTF8", "standard_conforming_strings": "on"} {
		s.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	for ready := true; ; {
		if ready {
			s.Send(&pgproto3.ReadyForQuery{TxStatus: s.status})
			_ = s.Flush() // If it fails, so does the next Receive.
		}
		message, err := s.Receive()
		if err != nil {
			return
		}
		switch _, ready = message.(*pgproto3.Sync); m := message.(type) {
		case *pgproto3.Parse:
			s.sql = m.Query
			s.Send(&pgproto3.ParseComplete{})
		case *pgproto3.Bind:
			if s.sql == "commit" && t.serve(s.arrival).Lose {
				return
			}
			s.answer(m.Parameters)
		}
	}
}

// sqlSession is one connection. It knows the gateway's own queries by a word in each.
type sqlSession struct {
	*pgproto3.Backend
	status  byte
	sql     string
	arrival Arrival
}

// answer replies to a Bind, and to the Describe and Execute that always follow it.
func (s *sqlSession) answer(args [][]byte) {
	var value string
	switch {
	case strings.HasPrefix(s.sql, "begin"):
		s.status, s.arrival = 'T', Arrival{}
	case s.sql == "commit" || s.sql == "rollback":
		s.status = 'I'
	case strings.Contains(s.sql, "'inturn.lane'") && len(args) >= 3:
		s.arrival.stamp(string(args[0]), string(args[1]), string(args[2]))
	case strings.Contains(s.sql, "pg_xact_status"):
		value = "restarted"
	case strings.Contains(s.sql, "pg_postmaster_start_time"):
		value = "1/1"
	case !strings.Contains(s.sql, "pg_") && !strings.HasPrefix(s.sql, "set "):
		s.arrival.Command += s.sql + ";"
	}
	s.Send(&pgproto3.BindComplete{})
	if value == "" {
		s.Send(&pgproto3.NoData{})
	} else {
		s.Send(&pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, 1)})
		s.Send(&pgproto3.DataRow{Values: [][]byte{[]byte(value)}})
	}
	s.Send(&pgproto3.CommandComplete{})
}
