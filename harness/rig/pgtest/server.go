package pgtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// nobody runs the server for root, as whom PostgreSQL will not start.
const nobody = 65534

// server is shared by the tests of a package, since making one takes a second or two.
type server struct {
	dir, addr string
	process   *rig.Process
}

var (
	shared    server
	start     = sync.OnceValue(shared.start)
	databases atomic.Int32
)

// Stop ends the server, if a test has started it. TestMain calls it.
func Stop() {
	if shared.process != nil {
		shared.process.Signal(syscall.SIGQUIT)
		shared.process.Wait()
	}
	_ = os.RemoveAll(shared.dir)
}

func (s *server) start() (err error) {
	if s.dir, err = os.MkdirTemp("", "inturn-pg"); err != nil {
		return err
	}
	if err := handOver(s.dir); err != nil {
		return err
	}
	if said, err := s.command("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", Superuser, "-A", "trust", "data").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, said)
	}
	rules := "host all " + Superuser + " 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	if err := os.WriteFile(filepath.Join(s.dir, "data", "pg_hba.conf"), []byte(rules), 0o600); err != nil {
		return err
	}
	if err := s.writeCertificate(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.addr = listener.Addr().String()
	_ = listener.Close()
	host, port, _ := net.SplitHostPort(s.addr)
	s.process, err = rig.StartProcess(s.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-F",
		"-c", "shared_buffers=32MB", "-c", "max_connections=200", "-c", "ssl=on"))
	if err != nil {
		return err
	}
	if err := s.awaitReady(); err != nil {
		return err
	}
	_, err = s.query(Superuser, "postgres", fmt.Sprintf("create user %s password '%s'; create user %s password '%s' in role pg_read_all_data",
		Writer, WriterPassword, Reader, ReaderPassword))
	return err
}

// writeCertificate gives the server one for 127.0.0.1 that is its own authority.
func (s *server) writeCertificate() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err = errors.Join(certificateErr, err); err != nil {
		return err
	}
	for name, block := range map[string]*pem.Block{"server.crt": {Type: "CERTIFICATE", Bytes: certificate}, "server.key": {Type: "PRIVATE KEY", Bytes: private}} {
		path := filepath.Join(s.dir, "data", name)
		err = errors.Join(err, os.WriteFile(path, pem.EncodeToMemory(block), 0o600), handOver(path))
	}
	return err
}

// handOver gives a file to the user who runs the server.
func handOver(path string) error {
	if os.Getuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func (s *server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.dir
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *server) awaitReady() error {
	return rig.Await(context.Background(), "PostgreSQL", func() (bool, error) {
		if s.process.Ended() {
			return false, errors.New("PostgreSQL ended:\n" + s.process.Stderr())
		}
		_, err := s.query(Superuser, "postgres", "select")
		return err == nil, nil
	})
}

// query returns the rows of the last statement as psql -At prints them.
func (s *server) query(user, database, sql string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", user, WriterPassword, s.addr, database))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return "", err
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return strings.Join(lines, "\n"), nil
}
