// Package auditor opens a data folder or an export without a gateway, replays it and describes what
// it finds. It changes nothing and sends nothing.
package auditor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// Log is an opened data folder or export.
type Log struct {
	audit.Source
	io.Closer
}

// Open opens a data folder or an export for reading. It changes nothing at path.
func Open(ctx context.Context, path string) (*Log, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; name a data folder or an export", err)
	case info.IsDir():
		return openFolder(ctx, path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device; save the export to a file first", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := ReadExport(ctx, file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return &Log{source, file}, nil
}

// ReadExport reads the export in an open file.
func ReadExport(ctx context.Context, file *os.File) (audit.Source, error) {
	info, err := file.Stat()
	if err != nil {
		return audit.Source{}, err
	}
	return audit.ReadExport(ctx, file, info.Size())
}

func openFolder(ctx context.Context, dir string) (*Log, error) {
	if !store.Exists(dir) {
		return nil, fmt.Errorf("%s holds no log; name the folder that `data` names in inturn.yaml", dir)
	}
	folder, err := store.OpenReadOnly(ctx, dir)
	if err != nil {
		return nil, err
	}
	source := audit.Source{Records: folder, Export: audit.Export{Log: folder.ID, Note: folder.Checkpoint.Note, Signer: folder.Checkpoint.Signer}}
	for _, flaw := range folder.Flaws {
		if flaw.Interrupted {
			source.Torn = append(source.Torn, flaw.String())
		} else {
			source.Flaws = append(source.Flaws, flaw.String())
		}
	}
	return &Log{source, folder}, nil
}

// WriteExport writes the named lanes, or all that the log holds, with the events after its
// checkpoint too.
func (l *Log) WriteExport(ctx context.Context, w io.Writer, lanes []string) error {
	e := l.Export
	if e.Tail = true; len(lanes) > 0 {
		e.Lanes = lanes
	}
	return audit.WriteExport(ctx, w, l.Records, e)
}

// Spool returns the export that write makes, kept in a temporary file until it is closed.
func Spool(ctx context.Context, write func(io.Writer) error) (*Log, error) {
	file, err := os.CreateTemp("", "inturn-export-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(file.Name()), write(file)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	source, err := ReadExport(ctx, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{source, file}, nil
}
