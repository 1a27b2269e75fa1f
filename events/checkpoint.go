package events

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/oklog/ulid/v2"
	"golang.org/x/mod/sumdb/note"
)

const checkpointTitle = "inturn checkpoint v1"

// Checkpoint is the head of the control lane at a moment when that lane's checkpoint events named
// the head of every other. Signed, it is a note (golang.org/x/mod/sumdb/note) of four lines:
//
//	inturn checkpoint v1
//	the log's id
//	the position in the control lane
//	the chain hash at that position, in base64
type Checkpoint struct {
	Log      ID
	Position uint64
	Hash     Hash
}

// Signer returns the public key that checks this gateway's checkpoints.
func (k *Keys) Signer() string {
	_, public := k.signingPair()
	return public
}

// Sign returns c as a signed note.
func (k *Keys) Sign(c Checkpoint) []byte {
	private, _ := k.signingPair()
	text := fmt.Sprintf("%s\n%s\n%d\n%s\n", checkpointTitle, c.Log, c.Position, base64.StdEncoding.EncodeToString(c.Hash[:]))
	return must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(private))))
}

func (k *Keys) signingPair() (private, public string) {
	private, public, err := note.GenerateKey(bytes.NewReader(derive(k.roots[0], "signing")), "inturn")
	return must(private, err), public
}

// OpenCheckpoint checks that signer signed the note and returns what it says.
func OpenCheckpoint(signed []byte, signer string) (Checkpoint, error) {
	verifier, err := note.NewVerifier(signer)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the signer is not a public key: %w", err)
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the checkpoint is not signed by %s: %w", signer, err)
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) != 5 || lines[0] != checkpointTitle {
		return Checkpoint{}, errors.New("the signed note is not an inturn checkpoint")
	}
	log, logErr := ulid.ParseStrict(lines[1])
	position, positionErr := strconv.ParseUint(lines[2], 10, 64)
	hash, hashErr := base64.StdEncoding.DecodeString(lines[3])
	if errors.Join(logErr, positionErr, hashErr) != nil || len(hash) != len(Hash{}) {
		return Checkpoint{}, errors.New("the checkpoint is signed, but its lines do not parse")
	}
	return Checkpoint{Log: log, Position: position, Hash: Hash(hash)}, nil
}
