package setup

import (
	"os"
	"path/filepath"
)

// newFiles are written beside the configuration, by name.
type newFiles map[string][]byte

// add returns the file's path as the configuration names it.
func (f newFiles) add(name string, content []byte) string {
	f[name] = content
	return "./" + name
}

// createWith writes the files to a folder and then runs last. It leaves none behind if any step fails.
func (f newFiles) createWith(folder string, last func() error) (err error) {
	for name, content := range f {
		path := filepath.Join(folder, name)
		if err := create(path, string(content)); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = os.Remove(path) // the first error is the one to report
			}
		}()
	}
	return last()
}
