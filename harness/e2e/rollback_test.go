package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// copyData stops the gateway for a copy of its data folder, and returns what puts the copy back.
func (w *world) copyData() (putBack func()) {
	w.t.Helper()
	copied := w.t.TempDir()
	w.must(w.Stop())
	w.must(os.CopyFS(copied, os.DirFS(w.DataDir())))
	w.must(w.Start(w.t.Context()))
	return func() {
		w.Kill()
		w.must(os.RemoveAll(w.DataDir()))
		w.must(os.CopyFS(w.DataDir(), os.DirFS(copied)))
	}
}

// backUp returns what restores the backup.
func (w *world) backUp() (restore func()) {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "backup")
	w.exits(w.cli(rig.Reviewer, "backup", file), 0)
	return func() {
		w.Kill()
		w.must(os.RemoveAll(w.DataDir()))
		w.exits(w.cli(rig.Reviewer, "restore", file, "--config", w.ConfigPath()), 0)
	}
}

func (w *world) loseMark() { w.must(os.RemoveAll(w.Path("inturn.mark"))) }

func (w *world) paused() bool {
	w.t.Helper()
	status, err := w.reviewer().Status(w.t.Context())
	w.must(err)
	return status.Paused
}

func (w *world) resume() { w.must(w.reviewer().Resume(w.t.Context(), "", api.Reasoned{})) }

func TestAnOlderCopyOfTheDataFolderSendsNothingAgain(t *testing.T) {
	for name, alsoLost := range map[string]func(*world){"mark kept": func(*world) {}, "mark lost": (*world).loseMark} {
		t.Run(name, func(t *testing.T) {
			w := alone(t, setup{})
			w.must(w.reviewer().Pause(t.Context(), "", api.Reasoned{}))
			w.submit("allow", "doc", "A")
			putBack := w.copyData()
			w.equal("the ticket after a plain restart", w.ticket("doc:1").State, lanes.Approved)
			w.resume()
			w.settles("doc:1", lanes.Succeeded)

			putBack()
			alsoLost(w)
			w.must(w.Start(t.Context()))
			w.equal("paused", w.paused(), true)
			w.resume()
			w.roundTrip()
			w.wantArrivals("doc", "1 A")
			w.wantCards("doc", "1 unknown")
			w.mentions("the log", w.Log(), "as after a restore", "the mark is")

			w.crash()
			w.equal("paused after the next start", w.paused(), false)
			w.mentions("the verdict", w.cli(rig.Reviewer, "audit", "verify", w.DataDir()).Stdout(), "sound:", "restored:")
		})
	}
}

func TestNoTicketNumberIsUsedTwiceAcrossRestores(t *testing.T) {
	w := alone(t, setup{})
	used := map[string]bool{}
	call := func() {
		t.Helper()
		for _, lane := range []string{"doc", "new"}[:min(len(used)+1, 2)] {
			ref := w.settles(w.submit("allow", lane, "").Ref, lanes.Succeeded).Ref
			if used[ref] {
				t.Errorf("%s names two calls", ref)
			}
			used[ref] = true
		}
	}
	call()
	restore := w.backUp() // it lacks the lane new
	call()
	for _, markLost := range []bool{false, false, true, true} {
		if restore(); markLost {
			w.loseMark()
		}
		w.must(w.Start(t.Context()))
		w.resume()
		call()
		call()
	}
	w.must(w.Stop())
	w.must(os.RemoveAll(filepath.Join(w.DataDir(), "index")))
	w.must(w.Start(t.Context()))
	if first := w.submit("allow", "untouched", ""); first.Ticket == 1 {
		t.Error("a rebuilt index has forgotten the floor")
	}
	w.wantSoundLog()
}

func TestARestoreRevivesNoToken(t *testing.T) {
	w := alone(t, setup{})
	ctx, made := t.Context(), map[string]string{}
	for _, name := range []string{"kept", "gone"} {
		token, err := w.reviewer().CreateToken(ctx, api.NewToken{Name: name, Role: events.Reviewer})
		w.must(err)
		made[name] = token.Token
	}
	w.submitAs(w.clientOf(w.Token(rig.AgentA), "rogue"), w.request("ask", "doc", ""))
	restore := w.backUp()
	w.must(w.reviewer().RevokeSession(ctx, w.ticket("doc:1").Session.ID, api.Reasoned{}))
	w.must(w.reviewer().RevokeToken(ctx, "gone"))
	w.must(w.reviewer().RevokeToken(ctx, rig.AgentB))

	w.Kill() // the folder is lost, and the gateway comes up on an empty one before anyone notices
	w.must(os.RemoveAll(w.DataDir()))
	w.must(w.Start(ctx))
	w.equal("paused on an empty folder", w.paused(), false)
	restore()
	w.must(w.Start(ctx))

	resumeAs := func(token string) error { return w.clientOf(token, "").Resume(ctx, "", api.Reasoned{}) }
	w.refused(resumeAs(w.Token(rig.AgentB)), http.StatusUnauthorized, "revoked")
	w.refused(resumeAs(made["gone"]), http.StatusUnauthorized, "revoked")
	w.refused(resumeAs(made["kept"]), http.StatusUnauthorized, "suspended", "inturn token confirm kept")
	_, err := w.clientOf(w.Token(rig.AgentA), "rogue").Submit(ctx, w.request("ask", "doc", ""), noWait)
	w.refused(err, http.StatusForbidden, "revoked this session")
	w.mentions("the list", w.cli(rig.Reviewer, "token", "list").Stdout(), "created, suspended")

	w.refused(w.reviewer().ConfirmToken(ctx, "gone"), http.StatusNotFound)
	w.exits(w.cli(rig.Reviewer, "token", "confirm", "kept"), 0)
	w.restart()
	w.refused(resumeAs(made["kept"]), http.StatusForbidden, "role admin")
	w.refused(resumeAs(w.Token(rig.AgentB)), http.StatusUnauthorized)
	w.resume()
	w.must(w.clientOf(made["kept"], "").Pause(ctx, "", api.Reasoned{}))
	w.must(resumeAs(made["kept"]))
	w.wantSoundLog()
}

func TestAGatewayThatCannotKeepItsMarkDoesNotStart(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{"./absent/mark": "cannot write the mark", "./data/mark": "inside the data folder", "./inturn.yaml": "holds something else"} {
		gateway, err := rig.New(rig.Options{Binary: rigtest.Binary(t), Dir: rigtest.ShortTempDir(t), Config: "mark_file: " + path + "\n"})
		w := &world{Gateway: gateway, t: t}
		w.must(err)
		if err = w.Start(t.Context()); err == nil {
			w.Kill()
			t.Fatalf("it started with the mark at %s", path)
		}
		w.mentions("the refusal", err.Error(), want, "mark_file")
	}
}
