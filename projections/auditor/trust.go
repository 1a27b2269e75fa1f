package auditor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// maxTrustBytes bounds a file that holds a key or a checkpoint.
const maxTrustBytes = 1 << 20

// Trust names what an auditor has kept away from the gateway. Each part is optional.
type Trust struct {
	Signer      string   // a public key, or a file with one
	Checkpoints []string // files, each with a note or with the JSON of GET /v1/checkpoint
	KeyFile     string   // a reading key or the gateway's key file
}

// Load reads the files. A signer that was saved with a checkpoint counts as pinned.
func (t Trust) Load() (options audit.Options, err error) {
	if options.Signer, err = readSigner(t.Signer); err != nil {
		return options, err
	}
	for _, path := range t.Checkpoints {
		saved, err := readCheckpoint(path)
		if err != nil {
			return options, err
		}
		options.Checkpoints = append(options.Checkpoints, []byte(saved.Note))
		options.Signer = cmp.Or(options.Signer, saved.Signer)
	}
	if t.KeyFile != "" {
		options.Key, err = readKey(t.KeyFile, events.ParseReadingKey)
	}
	return options, err
}

// ReadKeys reads a gateway's key file.
func ReadKeys(path string) (*events.Keys, error) { return readKey(path, events.ParseKeys) }

func readKey[K any](path string, parse func([]byte) (*K, error)) (*K, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	key, err := parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

func isSigner(s string) bool {
	_, err := note.NewVerifier(s)
	return err == nil
}

func readSigner(arg string) (string, error) {
	if signer := strings.TrimSpace(arg); arg == "" || isSigner(signer) {
		return signer, nil
	}
	// The argument is not quoted, because it may be a secret key passed by mistake.
	if signer, err := readText(arg); err == nil && isSigner(signer) {
		return signer, nil
	}
	return "", errors.New("--signer is neither a public key (inturn+…+…) nor a readable file with one, such as a copy of signer.pub")
}

func readCheckpoint(path string) (saved api.Checkpoint, err error) {
	text, err := readText(path)
	if err != nil {
		return saved, fmt.Errorf("read the checkpoint: %w", err)
	}
	switch {
	case strings.HasPrefix(text, "{"):
		err = json.Unmarshal([]byte(text), &saved)
	case strings.HasPrefix(text, `"`):
		err = json.Unmarshal([]byte(text), &saved.Note)
	default:
		saved.Note = text + "\n"
	}
	_, openErr := note.Open([]byte(saved.Note), nil)
	if _, isNote := errors.AsType[*note.UnverifiedNoteError](openErr); err != nil || !isNote || saved.Signer != "" && !isSigner(saved.Signer) {
		return saved, fmt.Errorf("%s holds no checkpoint; save the output of `inturn audit checkpoint` or of GET /v1/checkpoint, one to a file", path)
	}
	return saved, nil
}

// readText undoes what shells and editors do to a saved text: a byte order mark, UTF-16, CRLF and
// blank lines around it.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxTrustBytes), unicode.BOMOverride(transform.Nop)))
	return strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), err
}
