package events_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
)

// vectors freeze format version 1. They were computed by a separate program, on OpenSSL. A
// change that fails them makes stored logs unreadable.
type vectors struct {
	KeyFile       string `json:"key_file"`
	ReadingKey    string `json:"reading_key"`
	ClusterSecret string `json:"cluster_secret"`
	Pseudonyms    []struct {
		Kind      string   `json:"kind"`
		Parts     []string `json:"parts"`
		Pseudonym string   `json:"stand_in"`
	} `json:"stand_ins"`
	Log    events.ID `json:"log"`
	Lane   string    `json:"lane"`
	Origin string    `json:"origin"`
	Calls  []struct {
		Call        events.Call `json:"call"`
		Fingerprint string      `json:"fingerprint"`
		Ticket      uint64      `json:"ticket"`
		Digest      string      `json:"digest"`
	} `json:"calls"`
	Records    []string      `json:"records"`
	Heads      string        `json:"heads"`
	Secret     events.Secret `json:"secret"`
	Signer     string        `json:"signer"`
	Checkpoint string        `json:"checkpoint"`
}

func loadVectors() (v vectors, keys *events.Keys) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/vectors.json")), &v, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	return v, must(events.ParseKeys([]byte(v.KeyFile)))
}

func (v *vectors) record(i int) events.Record {
	return must(events.ParseRecord(must(hex.DecodeString(v.Records[i]))))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestKeyVectors(t *testing.T) {
	v, keys := loadVectors()
	same(t, "key file", string(keys.Encode()), v.KeyFile)
	same(t, "reading key", string(keys.ReadingKey.Encode()), v.ReadingKey)
	same(t, "cluster secret", hex.EncodeToString(keys.ClusterSecret()), v.ClusterSecret)
	same(t, "secret", string(must(keys.OpenSecret(v.Secret))), "test value")
	for _, s := range v.Pseudonyms {
		same(t, "stand-in for "+s.Kind, keys.Pseudonym(s.Kind, s.Parts...).String(), s.Pseudonym)
	}
}

func TestCallVectors(t *testing.T) {
	v, _ := loadVectors()
	for _, c := range v.Calls {
		same(t, "fingerprint", c.Call.Fingerprint(), c.Fingerprint)
		same(t, "digest", events.Digest(v.Lane, c.Ticket, c.Fingerprint), c.Digest)
	}
}

func TestRecordVectors(t *testing.T) {
	v, keys := loadVectors()
	first, second, at := v.Log, v.Log, time.Date(2027, 1, 2, 9, 0, 0, 123e6, time.UTC)
	first[15], second[15] = 1, 2
	want := []events.Event{{
		Header: events.Header{
			ID: first, Lane: v.Lane, Position: 1, Time: at.Add(time.Millisecond), Epoch: 1, KeyID: 1,
			Kind: events.Accepted, Ticket: 1, Idempotent: true, Quorum: 2, By: keys.Pseudonym("actor", "agent-a"),
			Request: keys.Pseudonym("request", v.Calls[0].Fingerprint), Scope: keys.Pseudonym("scope", "a", "b"),
		},
		Body: events.Body{Actor: "agent-a", Via: "http", Reason: "ship it"},
	}, {
		// No lane would take this one. Its numbers all differ, so that no two fields can be swapped.
		Header: events.Header{
			ID: second, Lane: v.Lane, Position: 300, Time: at.Add(2 * time.Millisecond), Epoch: 3, KeyID: 2,
			Kind: events.Resolved, Ticket: 43, Attempt: 4, Outcome: events.Unknown, Resolution: events.NotApplied,
			Read: true, Quorum: 5, WaitingFor: 42, Link: 7, LastTicket: 70000,
			By: keys.Pseudonym("actor", "release-lead"), Public: []byte("public"),
		},
		Body: events.Body{Actor: "release-lead", Via: "cli"},
	}}

	prev := events.Origin(v.Log, v.Lane).Hash
	same(t, "origin", hex.EncodeToString(prev[:]), v.Origin)
	for i := range want {
		record := v.record(i)
		same(t, "event", must(keys.Open(&record)), want[i])
		same(t, "follows", record.Follows(prev), true)
		prev = record.Hash
	}

	// The nonce is random, so what is written can equal the vector only up to the header's end.
	written, stored := must(keys.Seal(&want[1], prev)).Raw, v.record(1).Raw
	header := bytes.Index(stored, []byte("public")) + len("public")
	same(t, "stored version", v.record(1).Version, 1)
	stored[1] = events.FormatVersion // the one byte in which the versions' headers differ
	same(t, "written header", written[:header], stored[:header])
	same(t, "written length", len(written), len(stored))
}

func TestCheckpointVectors(t *testing.T) {
	v, keys := loadVectors()
	last := v.record(1)
	checkpoint := events.Checkpoint{Log: v.Log, Position: last.Position, Hash: last.Hash}
	same(t, "signer", keys.Signer(), v.Signer)
	same(t, "note", string(keys.Sign(checkpoint)), v.Checkpoint)
	same(t, "opened", must(events.OpenCheckpoint([]byte(v.Checkpoint), v.Signer)), checkpoint)
	same(t, "heads", hex.EncodeToString(events.AppendHeads(nil, last.Head())), v.Heads)
	same(t, "parsed heads", must(events.ParseHeads(must(hex.DecodeString(v.Heads)))), []events.Head{last.Head()})
}
