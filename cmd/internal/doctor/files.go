package doctor

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func (r *Report) checkKey(cfg *config.Config) {
	text, err := os.ReadFile(cfg.KeyFile)
	switch {
	case errors.Is(err, fs.ErrNotExist) && store.Exists(cfg.Data):
		r.add(Fail, "key", "%s holds a log, but its key %s is missing; put the key back, or correct key_file", cfg.Data, cfg.KeyFile)
	case errors.Is(err, fs.ErrNotExist):
		r.add(OK, "key", "%s will be made on the first start", cfg.KeyFile)
	case err != nil:
		r.add(Fail, "key", "%v; run doctor as the user who runs inturn serve", err)
	default:
		if _, err := events.ParseKeys(text); err != nil {
			r.add(Fail, "key", "%s: %v", cfg.KeyFile, err)
		} else {
			r.add(OK, "key", "%s is a valid key file", cfg.KeyFile)
		}
	}

	folder := cfg.Data
	for errors.Is(unix.Access(folder, unix.F_OK), fs.ErrNotExist) {
		folder = filepath.Dir(folder)
	}
	if err := unix.Access(folder+"/", unix.W_OK); err != nil {
		r.add(Fail, "data", "cannot write in %s: %v; correct data, or run doctor as the user who runs inturn serve", folder, err)
	} else {
		r.add(OK, "data", "%s can be written", cfg.Data)
	}
}

// renewWithin is how long before a certificate expires a warning is given.
const renewWithin = 14 * 24 * time.Hour

func (r *Report) checkTLS(cfg *config.Config) {
	if cfg.TLS == nil {
		return
	}
	pair, err := tls.LoadX509KeyPair(cfg.TLS.Cert, cfg.TLS.Key)
	if err != nil {
		r.add(Fail, "tls", "%v; give tls a PEM certificate and its key", err)
		return
	}
	end := pair.Leaf.NotAfter.Format(time.DateOnly)
	switch left := time.Until(pair.Leaf.NotAfter); {
	case left < 0:
		r.add(Fail, "tls", "%s expired on %s; renew it", cfg.TLS.Cert, end)
	case left < renewWithin:
		r.add(Warn, "tls", "%s expires on %s; renew it", cfg.TLS.Cert, end)
	default:
		r.add(OK, "tls", "%s is valid until %s", cfg.TLS.Cert, end)
	}
}

// secretFiles lists the files that agents must not read.
func secretFiles(cfg *config.Config) []string {
	paths := []string{cfg.KeyFile}
	if cfg.TLS != nil {
		paths = append(paths, cfg.TLS.Key)
	}
	for _, secret := range cfg.Secrets {
		if secret.File != "" {
			paths = append(paths, secret.File)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func (r *Report) checkModes(cfg *config.Config) {
	before := len(r.Findings)
	check := func(path string, forbidden fs.FileMode, can, chmod string) {
		if info, err := os.Stat(path); err == nil && info.Mode()&forbidden != 0 {
			r.add(Warn, "file modes", "%s has mode %04o, so other users can %s it; run: chmod %s %s", path, info.Mode().Perm(), can, chmod, path)
		}
	}
	for _, path := range secretFiles(cfg) {
		check(path, 0o066, "read", "600")
	}
	check(cfg.Path, 0o022, "change", "go-w")
	check(cfg.Data, 0o022, "change", "go-w")
	if len(r.Findings) == before {
		r.add(OK, "file modes", "other users can neither read the secrets nor change the configuration or the log")
	}
}

// checkUser cannot know who agents run as, so it says what one that ran as this user could do.
func (r *Report) checkUser(cfg *config.Config) {
	name := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	could := "read the key and the credentials"
	if unix.Access(cfg.Path, unix.W_OK) == nil {
		could += ", and edit the configuration to approve its own calls"
	}
	r.add(Warn, "same user", "an agent with a shell that runs as the same user (%s) could %s; "+
		"keep a user for inturn serve alone: see \"Running serve as another user\" in docs/operations.md", name, could)
}
