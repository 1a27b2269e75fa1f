package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// loadKeys reads the key file, which it makes on the first start. It first checks that the key and
// the mark lie outside the data folder.
func loadKeys(c *config.Config, logger *slog.Logger) (*events.Keys, error) {
	if isInside(c.Data, c.KeyFile) {
		return nil, fmt.Errorf("key file %s is inside the data folder, so a copy of the folder would reveal everything that is sealed in it; move the file out and set key_file in %s", c.KeyFile, c.Path)
	}
	if isInside(c.Data, c.MarkFile) {
		return nil, fmt.Errorf("the mark %s is inside the data folder, so it would go back in time with the folder; set mark_file in %s to a path outside it", c.MarkFile, c.Path)
	}
	text, err := os.ReadFile(c.KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return firstKeys(c, logger)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the key file: %w; make the user who runs inturn serve its owner", err)
	}
	keys, err := events.ParseKeys(text)
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", c.KeyFile, err)
	}
	if info, err := os.Stat(c.KeyFile); err == nil && info.Mode().Perm()&0o007 != 0 {
		logger.Warn("every user can read the key file; chmod 600 it", "path", c.KeyFile)
	}
	return keys, nil
}

func firstKeys(c *config.Config, logger *slog.Logger) (*events.Keys, error) {
	entries, err := os.ReadDir(c.Data)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the data folder: %w; data in %s must name a folder of the user who runs inturn serve", err, c.Path)
	}
	if slices.ContainsFunc(entries, isContent) {
		return nil, fmt.Errorf("key file %s is missing and the data folder %s is not empty, so a new key could not open what it holds; "+
			"put the key file back or set key_file to where it is, or set data to an empty folder to start a new log", c.KeyFile, c.Data)
	}
	keys := events.NewKeys()
	if err := createPrivate(c.KeyFile, keys.Encode()); err != nil {
		return nil, fmt.Errorf("cannot make the key file: %w; set key_file in %s to a path in a folder that inturn serve can write", err, c.Path)
	}
	logger.Info("made the key file; keep a copy apart from the data, which cannot be read without it", "path", c.KeyFile)
	return keys, nil
}

// isContent is false for what a fresh volume or checkout has in an empty folder.
func isContent(entry fs.DirEntry) bool {
	return entry.Name() != "lost+found" && !strings.HasPrefix(entry.Name(), ".")
}

// createPrivate writes a new file durably. Of two gateways that start at once, it fails for one:
// replacing the file would lose the key that the other seals with.
func createPrivate(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close(), durable.Sync(filepath.Dir(path))); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func isInside(dir, path string) bool {
	rest, err := filepath.Rel(realPath(dir), realPath(path))
	return err == nil && filepath.IsLocal(rest)
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
