package interop

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// startGitea returns the address of a server with the private repository team/app, and a token for it.
func startGitea(t *testing.T) (url, token string) {
	dir, err := os.MkdirTemp("", "gitea") //nolint:usetesting // another user has to reach it
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	port := freePort(t)
	ini := writeFile(t, dir+"/app.ini", fmt.Sprintf(`
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
DOMAIN = 127.0.0.1
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`, port))
	gitea := func(args ...string) *exec.Cmd {
		cmd := command(t, []string{"HOME=" + dir, "USER=git"}, "gitea", append([]string{"--work-path", dir, "--config", ini}, args...)...)
		if cmd.Dir = dir; os.Getuid() == 0 { // it refuses to run as root
			const nobody = 65534
			check(t, os.Chown(dir, nobody, nobody))
			check(t, os.Chown(ini, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	start(t, gitea("migrate")).finish()
	start(t, gitea("admin", "user", "create", "--username", "team", "--password", rand.Text(), "--email", "team@example.com", "--must-change-password=false")).finish()
	token = strings.TrimSpace(start(t, gitea("admin", "user", "generate-access-token", "--username", "team", "--scopes", "all", "--raw")).finish())
	start(t, gitea("web"))
	await(t, func() (string, error) { return "", dial(t, port) })
	return fmt.Sprint("http://127.0.0.1:", port), token
}

func TestGitOnARealServer(t *testing.T) {
	t.Parallel()
	byHand(t, "git", "gitea")
	server, token := startGitea(t)
	s := initStock(t, "--for", "git", "--url", server)
	s.start("GIT_TOKEN=" + token)
	remote := strings.Replace(s.URL, "//", "//agent:"+s.agent+"@", 1) + "/t/git/team/app.git"
	git := func(line string) func() (string, error) {
		return func() (string, error) {
			return run(t, []string{"GIT_TERMINAL_PROMPT=0"}, "git", append([]string{"-C", s.path("work"), "-c", "user.name=a", "-c", "user.email=a@example.com"}, strings.Fields(line)...)...)
		}
	}
	large := make([]byte, 3<<20)
	rand.Read(large)
	writeFile(t, s.path("work/large"), string(large))
	for _, line := range []string{"init -b main", "add large", "commit -m large", "remote add origin " + remote} {
		s.expect(0, once, "", git(line))
	}
	s.expect(1, once, "main -> main", git("push origin main"))
	s.expect(1, once, "main -> old", git("push origin main:old"))
	s.expect(1, once, "[deleted]", git("push origin :old"))
	s.expect(0, once, "", git("fetch origin"))
	s.expect(0, once, "", git("clone "+remote+" ../copy"))
	if copied, err := os.ReadFile(s.path("copy/large")); err != nil || string(copied) != string(large) {
		t.Errorf("the clone has %d bytes, %v", len(copied), err)
	}

	// Gitea keeps the default branch.
	if output, _, err := s.approving(once, git("push origin :main")); err == nil || !strings.Contains(output, "[remote rejected]") {
		t.Errorf("a refused push printed %s", output)
	}
	equal(t, "the refused push", s.card("git-team-app:4").State, "failed")
	card, err := run(t, []string{"INTURN_URL=" + s.URL, "INTURN_TOKEN=" + s.reviewer}, binary(t), "show", "git-team-app:3")
	if err != nil || !strings.Contains(card, "deletes a ref") || !strings.Contains(card, "refs/heads/old") {
		t.Errorf("the card of a deletion: %s, %v", card, err)
	}
}
