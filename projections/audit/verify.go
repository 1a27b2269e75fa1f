package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// Options is what an auditor brings from elsewhere. The zero value takes the log's word for its
// signer and its age.
type Options struct {
	Signer      string             // the gateway's public key
	Checkpoints [][]byte           // signed notes, which the log has to bear out
	Key         *events.ReadingKey // to check the bodies too
	Progress    func(events uint64)
}

// Verify checks a log's chains and checkpoints and replays each lane through the gateway's rules.
// An error means that it could not check; damage is in the verdict.
//
// It holds one lane's open tickets at a time, a few MiB of records, and 40 bytes for each head in each checkpoint.
func Verify(ctx context.Context, source Source, options Options) (*Verdict, error) {
	v := &verifier{
		source: source, options: options, bodies: newBodyChecker(options.Key),
		verdict: Verdict{Log: source.Log.String(), Signer: source.Signer},
		control: control{lanes: map[string]*expectation{}, floors: map[uint64]events.ID{}},
	}
	if err := v.checkControl(ctx); err != nil {
		return nil, err
	}
	names, err := v.laneNames(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.checkLanes(ctx, names); err != nil {
		return nil, err
	}
	for _, flaw := range source.Flaws {
		v.verdict.add(faultf("", 0, lanes.WholeLog, "%s", flaw))
	}
	v.verdict.Lanes = len(names)
	if v.verdict.Sound = len(v.verdict.Faults) == 0; v.verdict.Sound {
		v.makeClaims()
	}
	return &v.verdict, nil
}

type verifier struct {
	source  Source
	options Options
	bodies  *bodyChecker
	control control
	leftOut int // lanes
	verdict Verdict
}

// laneNames returns the lanes that are stored, and those that the control lane says should be.
func (v *verifier) laneNames(ctx context.Context) ([]string, error) {
	stored, err := storedLanes(ctx, v.source.Records)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, name := range slices.Concat(stored, v.source.Lanes) {
		names[name] = true
	}
	for name, expected := range v.control.lanes {
		switch {
		case names[name] || len(expected.heads) == 0:
		case len(v.source.Lanes) == 0:
			names[name] = true
		default:
			v.leftOut++
		}
	}
	return sortedLanes(names), nil
}

func (v *verifier) makeClaims() {
	verdict, kept := &v.verdict, v.control.kept
	verdict.claim("chain", true, "every hash chain is unbroken and matches the checkpoints, and no position or ticket is skipped outside a recovery or a restore", "")
	verdict.claim("order", true, "every call was sent in its turn, one at a time, and none past an unresolved unknown", "")
	verdict.claim("decision", true, "every call had one decision and its full quorum, and was sent as it was accepted and approved", "")
	verdict.claim("tail", verdict.Tail == 0,
		"the signed checkpoint of "+verdict.Checkpoint.Time.Format(time.RFC3339)+" covers every event here",
		fmt.Sprintf("the tail after the last signed checkpoint (events: %d) keeps the rules, but could have been cut or forged", verdict.Tail))
	verdict.claim("signer", v.options.Signer != "",
		"the signer is the one that you named",
		"the signer is not pinned: it comes from the log itself, so anyone could have written and signed this log; pass --signer")
	verdict.claim("rollback", !kept.IsZero(),
		"nothing up to your checkpoint of "+kept.Format(time.RFC3339)+" was rolled back or rewritten",
		"this could be an old copy (a rollback), or a history that the signer rewrote; pass --checkpoint with one kept elsewhere")
	verdict.claim("bodies", v.options.Key != nil,
		"every body opens and agrees with its header",
		"the sealed bodies are chained, but were not opened and compared with their headers; pass --key")
	verdict.claim("lanes", v.leftOut == 0, "",
		fmt.Sprintf("this export leaves out %d of the log's lanes", v.leftOut))
	verdict.claim("torn", len(v.source.Torn) == 0, "",
		"a write was under way, as after a crash or in a running gateway: "+strings.Join(v.source.Torn, "; "))
	verdict.claim("recovery", len(verdict.Recoveries) == 0, "",
		"what happened in the gap before each recovery is lost")
	verdict.claim("erasure", len(verdict.Erasures) == 0, "",
		"what the erased tickets asked and were answered is gone; their order and their decisions are proven")
	verdict.claim("restore", len(verdict.Restores) == 0, "",
		"the log was restored from a backup, and what happened between the backup and the restore is lost")
}
