package postgres

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/inturn-gateway/inturn/channels/socket"
)

const (
	oldestVersion = 15
	// maxRowBytes bounds one message from the database, which is read whole.
	maxRowBytes = 16 << 20
	// cancelTimeout is how long the database may take to hear that a statement is given up.
	cancelTimeout = 2 * time.Second
)

// conn is a login to the database. Its methods take no context: closing the socket ends any wait.
type conn struct {
	pg       *pgconn.PgConn
	socket   *socket.Conn
	password string
	opened   time.Time
}

// Close implements the pool's connection.
func (c *conn) Close() {
	_ = c.socket.SetDeadline(time.Now().Add(cancelTimeout))
	_ = c.pg.Close(context.Background())
}

// abandon resets the connection, which rolls its transaction back, and cancels the statement that
// may still be running and holding locks.
func (c *conn) abandon() {
	_ = c.socket.Close()
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	_ = c.pg.CancelRequest(ctx) // If this fails, the statement ends at the timeout that begin set.
	c.Close()
}

// pinned gives a value to each setting that pgconn would otherwise take from the gateway's PG
// variables or home folder, and that connect does not replace. Only the target says how to connect.
const pinned = "host=- port=5432 user=- password=- sslmode=disable sslrootcert='' sslcert='' sslkey='' sslcertmode=allow " +
	"sslnegotiation=postgres connect_timeout=0 target_session_attrs=any channel_binding=prefer require_auth='' " +
	"min_protocol_version=3.0 max_protocol_version=3.0"

// sessionSettings fix how text is read and printed. They are what DISCARD ALL goes back to.
var sessionSettings = map[string]string{
	"application_name":            "inturn",
	"client_encoding":             "UTF8",
	"standard_conforming_strings": "on",
}

func connect(ctx context.Context, a address, roots *x509.CertPool, password string) (*conn, error) {
	config, err := pgconn.ParseConfig(pinned)
	if err != nil {
		return nil, fmt.Errorf("%w; unset PGSERVICE for the gateway", err)
	}
	config.Host, config.Port, config.Database, config.User, config.Password = a.host, a.port, a.database, a.user, password
	config.TLSConfig, config.RuntimeParams, config.MaxProtocolMessageBodyLen = a.tlsConfig(roots), sessionSettings, maxRowBytes
	config.DialFunc = func(ctx context.Context, _, address string) (net.Conn, error) {
		dialed, err := socket.Dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return dialed, nil
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("log in to %s as %s: %w", a.hostPort(), a.user, explainLogin(err))
	}
	raw := pg.Conn()
	if secured, ok := raw.(*tls.Conn); ok {
		raw = secured.NetConn()
	}
	c := &conn{pg: pg, socket: raw.(*socket.Conn), password: password, opened: time.Now()}
	version := pg.ParameterStatus("server_version")
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil || major < oldestVersion {
		c.Close()
		return nil, fmt.Errorf("the server is PostgreSQL %s, and the gateway needs %d or later", version, oldestVersion)
	}
	return c, nil
}

func explainLogin(err error) error {
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = failed.Unwrap() // Its own text repeats the user and the database.
	}
	if strings.Contains(err.Error(), "server refused TLS") {
		return fmt.Errorf("%w; turn ssl on in the server, or on a network that you trust add ?sslmode=disable to the URL", err)
	}
	return socket.ExplainTLS(err)
}

// tlsConfig trusts roots, or the system's authorities if that is nil. As in libpq, require checks
// the certificate only if an authority is named.
func (a address) tlsConfig(roots *x509.CertPool) *tls.Config {
	if a.sslMode == sslDisable {
		return nil
	}
	config := &tls.Config{ServerName: a.host, RootCAs: roots, MinVersion: tls.VersionTLS12}
	config.InsecureSkipVerify = a.sslMode != sslVerifyFull
	if a.sslMode == sslVerifyCA || a.sslMode == sslRequire && roots != nil {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config
}

// ownQuery is a statement that the gateway makes on its own account.
type ownQuery struct {
	sql  string
	args [][]byte
}

func query(sql string, args ...string) ownQuery {
	q := ownQuery{sql: sql}
	for _, arg := range args {
		q.args = append(q.args, []byte(arg))
	}
	return q
}

// ask runs queries in one round trip, and returns an answer for each.
func (c *conn) ask(queries ...ownQuery) ([]*pgconn.Result, error) {
	var batch pgconn.Batch
	for _, q := range queries {
		batch.ExecParams(q.sql, q.args, nil, nil, nil)
	}
	answers, err := c.pg.ExecBatch(context.Background(), &batch).ReadAll()
	if err == nil && len(answers) != len(queries) {
		err = fmt.Errorf("the database answered %d of %d queries", len(answers), len(queries))
	}
	return answers, err
}

// firstValue returns the first column of an answer's first row, or "".
func firstValue(answer *pgconn.Result) string {
	if len(answer.Rows) == 0 || len(answer.Rows[0]) == 0 {
		return ""
	}
	return string(answer.Rows[0][0])
}
