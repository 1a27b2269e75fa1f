package events_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestRotationKeepsTheOldAndShutsOutOldKeys(t *testing.T) {
	old := events.NewKeys()
	rotated := must(events.ParseKeys(old.Rotated().Encode()))
	e := events.Event{Body: events.Body{Reason: "kept"}}
	before, after := must(old.Seal(&e, events.Hash{})), must(rotated.Seal(&e, events.Hash{}))
	same(t, "key ids", []uint64{before.KeyID, after.KeyID}, []uint64{1, 2})

	reader := must(events.ParseReadingKey(rotated.ReadingKey.Encode()))
	same(t, "old record", must(reader.Open(&before)).Reason, "kept")
	same(t, "new record", must(reader.Open(&after)).Reason, "kept")
	same(t, "old secret", string(must(rotated.OpenSecret(old.SealSecret("docs", []byte("value"))))), "value")
	same(t, "signer", rotated.Signer(), old.Signer())
	same(t, "stand-in", reader.Pseudonym("actor", "a"), old.Pseudonym("actor", "a"))

	_, recordErr := old.Open(&after)
	_, secretErr := old.OpenSecret(rotated.SealSecret("docs", []byte("value")))
	_, strangerErr := events.NewKeys().Open(&before)
	for _, err := range []error{recordErr, secretErr, strangerErr} {
		same(t, "the error is ErrWrongKey", errors.Is(err, events.ErrWrongKey), true)
	}
}

func TestASecretOpensOnlyUnderItsName(t *testing.T) {
	keys := events.NewKeys()
	secret := keys.SealSecret("staging", []byte("value"))
	secret.Name = "production"
	if _, err := keys.OpenSecret(secret); !errors.Is(err, events.ErrWrongKey) {
		t.Errorf("got %v", err)
	}
}

func TestKeyFilesSurviveEditors(t *testing.T) {
	v, _ := loadVectors()
	edited := "\ufeff# the gateway's key\r\n\r\n" + strings.ReplaceAll(v.KeyFile, "\n", " \r\n")
	same(t, "key file", string(must(events.ParseKeys([]byte(edited))).Encode()), v.KeyFile)
	same(t, "reading key", string(must(events.ParseReadingKey([]byte(edited))).Encode()), v.ReadingKey)
}

func TestBadKeyFilesAreRefusedWithoutQuotingThem(t *testing.T) {
	v, _ := loadVectors()
	for text, want := range map[string]string{
		"":                            "no root key",
		v.ReadingKey:                  "not a reading key",
		v.KeyFile[:len(v.KeyFile)-10]: "line 2 is not an inturn key",
		"other-key " + v.KeyFile[19:]: "line 1 is not an inturn key",
	} {
		_, err := events.ParseKeys([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), v.KeyFile[19:30]) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	pseudonymOnly, _, _ := strings.Cut(v.ReadingKey, "\n")
	if _, err := events.ParseReadingKey([]byte(pseudonymOnly)); err == nil {
		t.Error("half a reading key was taken")
	}
}

func TestACheckpointOpensOnlyAsSignedAndBySigner(t *testing.T) {
	v, _ := loadVectors()
	for _, c := range []struct{ note, signer, want string }{
		{v.Checkpoint, events.NewKeys().Signer(), "not signed by"},
		{strings.Replace(v.Checkpoint, "\n300\n", "\n299\n", 1), v.Signer, "not signed by"},
		{"", v.Signer, "not signed by"},
		{v.Checkpoint, "inturn", "not a public key"},
	} {
		if _, err := events.OpenCheckpoint([]byte(c.note), c.signer); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q by %s: got %v, want %q", c.note, c.signer, err, c.want)
		}
	}
}
