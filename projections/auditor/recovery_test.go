package auditor_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// flipBit damages the append of a lane that begins at a position, or else the next one.
func (s *site) flipBit(lane string, position uint64) {
	done := false
	s.check(s.EditRecords(lane, position, func(_ uint64, frame []byte) []byte {
		if !done {
			frame[len(frame)-60] ^= 1
		}
		done = true
		return frame
	}))
}

func (s *site) damageOf(lane string) string {
	s.t.Helper()
	list := must(s.reviewer().Lanes(s.t.Context(), api.Page{})).Lanes
	i := slices.IndexFunc(list, func(l api.Lane) bool { return l.Lane == lane })
	if i < 0 {
		s.t.Fatalf("no lane %s in %+v", lane, list)
	}
	return list[i].Damage
}

func recoveredLanes(verdict audit.Verdict) (names []string) {
	for _, recovery := range verdict.Recoveries {
		names = append(names, recovery.Lane)
	}
	return names
}

func TestADamagedLaneStopsUntilItIsRecovered(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(*site)
		lost uint64 // the first position
	}{
		"flipped bit":  {func(s *site) { s.flipBit("prod", 5) }, 5},
		"cut tail":     {func(s *site) { s.check(s.DropRecords("prod", 5)) }, 5},
		"missing lane": {func(s *site) { s.check(s.DropRecords("prod", 1)) }, 1},
	} {
		for _, index := range []string{"kept", "deleted"} {
			t.Run(name+", index "+index, func(t *testing.T) {
				s := newSite(t)
				s.send("prod")
				s.send("prod")
				s.stop()
				if c.harm(s); index == "deleted" {
					s.check(os.RemoveAll(s.Path("data/index")))
				}
				fault := s.verify(1, "data").Faults[0]
				same(t, "fault", []any{fault.Lane, fault.Position, fault.Promise}, []any{"prod", c.lost, lanes.WholeLog})
				s.recoverProd()
			})
		}
	}
}

// recoverProd starts a gateway whose lane prod has lost its second ticket, and brings the lane back.
func (s *site) recoverProd() {
	t := s.t
	s.start()
	_, err := s.Client(rig.AgentA).Submit(t.Context(), request("allow", "prod"), client.SubmitOptions{})
	if err == nil {
		t.Fatal("the damaged lane took a call")
	}
	says(t, err.Error(), "recover")
	says(t, s.damageOf("prod"), "position")
	s.send("docs")
	says(t, s.inturn(1, "backup", "backup"), "lane prod")

	says(t, s.inturn(0, "recover", "prod", "--reason", "checked the target", "--last-ticket", "20"), "up to 20 that was in the lost records may have been sent")
	same(t, "next ticket", s.send("prod"), "prod:21")
	same(t, "tickets at the target", s.target.Tickets("prod"), []uint64{1, 2, 21})
	s.inturn(0, "backup", "backup")
	s.stop()
	s.inturn(0, "restore", "backup", "--data", "restored")
	for _, path := range []string{"data", "backup", "restored"} {
		same(t, "recoveries in "+path, recoveredLanes(s.verify(0, path, "--key", "inturn.key")), []string{"prod"})
	}
	says(t, s.inturn(0, "audit", "verify", "backup"), "recovered: lane prod")

	s.check(os.RemoveAll(s.Path("data/index")))
	s.start()
	same(t, "next ticket with a rebuilt index", s.send("prod"), "prod:22")
}

func TestADamagedControlLaneStopsAllSending(t *testing.T) {
	s := newSite(t)
	ref := s.ask("prod")
	s.stop()
	folder := must(store.OpenReadOnly(t.Context(), s.DataDir()))
	earlier := must(folder.Head(t.Context(), events.ControlLane))
	s.check(folder.Close())
	s.start()
	s.send("docs")
	s.stop()
	s.check(s.DropRecords(events.ControlLane, earlier.Position+1))
	same(t, "damaged lane", s.verify(1, "data").Faults[0].Lane, events.ControlLane)

	s.start()
	says(t, must(s.reviewer().Status(t.Context())).Damage, "position")
	says(t, s.inturn(0, "recover", events.ControlLane, "--reason", "checked the tokens"), "Secrets in the lost records may be gone")
	same(t, "state, since the end of the log is lost", s.state(ref), lanes.Unknown)
	s.inturn(0, "resolve", ref, "--not-applied", "--reason", "checked the target")
	s.inturn(0, "resume")
	same(t, "next ticket", s.send("prod"), "prod:2000001")
	s.stop()
	same(t, "recoveries", recoveredLanes(s.verify(0, "data")), []string{events.ControlLane, "prod"})
}

func TestARollbackShowsAgainstAKeptCheckpoint(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.stop()
	s.copyFolder("data", "earlier")
	s.start()
	s.send("prod")
	s.write("kept.json", s.inturn(0, "audit", "checkpoint", "--json"))
	s.stop()
	s.verify(0, "data", "--checkpoint", "kept.json")

	s.copyFolder("earlier", "data")
	says(t, strings.Join(topics(s.verify(0, "data").Unproven), " "), "rollback")
	says(t, s.inturn(1, "audit", "verify", "data", "--checkpoint", "kept.json"), "an older copy")
	s.start()
	s.inturn(0, "resume")
	for _, lane := range []string{"a", "b", "c", "d"} {
		s.send(lane)
	}
	s.stop()
	says(t, s.inturn(1, "audit", "verify", "data", "--checkpoint", "kept.json"), "rolled back and continued")
}

// A start reads the end of each lane and, in the background, the first ticket of each session. The
// second ticket is neither, so an audit is the first to meet its damage.
func TestDamageDeepInALaneCanBeRecovered(t *testing.T) {
	s := newSite(t)
	s.send("prod") // It has positions 1 to 4, since it ends before the next begins.
	for range 139 {
		must(s.Client(rig.AgentA).Submit(t.Context(), request("allow", "prod"), client.SubmitOptions{}))
	}
	s.send("prod")
	s.stop()
	s.flipBit("prod", 5)
	same(t, "lane of the fault", s.verify(1, "data").Faults[0].Lane, "prod")

	s.start()
	same(t, "damage seen at the start", s.damageOf("prod"), "")
	recovered := parse[api.Lane](s.inturn(0, "recover", "prod", "--json", "--reason", "the audit found it"))
	same(t, "last ticket", recovered.LastTicket, 141)
	s.inturn(0, "backup", "backup")
}
