package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// sshTimeout bounds one run of ssh -G, which may look names up and run the commands of Match exec.
const sshTimeout = 30 * time.Second

// settings is what ssh -G prints for one host: the values of each setting, by its lower-case name.
type settings map[string][]string

// destination is a host as it is given to ssh. Only host is required.
type destination struct{ user, host, port, jumps string }

// defaultSettings are those of ssh without any configuration.
func defaultSettings(d destination) settings {
	return settings{
		"hostname":             {strings.ToLower(d.host)},
		"user":                 {cmp.Or(d.user, account().Username)},
		"port":                 {cmp.Or(d.port, "22")},
		"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
		"userknownhostsfile":   {"~/.ssh/known_hosts ~/.ssh/known_hosts2"},
		"globalknownhostsfile": {"/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"},
	}
}

// askSSH runs ssh -G, which prints the settings for a host and connects to nothing.
func askSSH(d destination, options ...string) (settings, error) {
	args := slices.Concat([]string{"-G", "-T"}, options)
	for flag, value := range map[string]string{"-l": d.user, "-p": d.port, "-J": d.jumps} {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), sshTimeout)
	defer cancel()
	ssh := exec.CommandContext(ctx, "ssh", append(args, "--", d.host)...)
	ssh.WaitDelay = time.Second // A command of Match exec may leave a process that holds stderr.
	var stderr bytes.Buffer
	ssh.Stderr = &stderr
	printed, err := ssh.Output()
	switch said := strings.Join(strings.Fields(stderr.String()), " "); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
	case strings.Contains(said, `\357\273\277`), strings.Contains(said, `\377\376`):
		return nil, fmt.Errorf("ssh cannot read a file that starts with a byte order mark (%s)", said)
	default:
		return nil, fmt.Errorf("ssh -G %s: %w", d.host, cmp.Or(ctx.Err(), explained(err, said)))
	}
	all := settings{}
	for line := range strings.Lines(string(printed)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		all[name] = append(all[name], value)
	}
	return all, nil
}

// explained prefers a program's own words to its exit status.
func explained(err error, said string) error {
	if said == "" {
		return err
	}
	return errors.New(said)
}

// raw returns a setting as it was printed, or nothing.
func (s settings) raw(name string) string {
	if values := s[strings.ToLower(name)]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// get is raw for a setting in which "none" means that there is none.
func (s settings) get(name string) string {
	if value := s.raw(name); !strings.EqualFold(value, "none") {
		return value
	}
	return ""
}

// is reports whether a setting has one of the values.
func (s settings) is(name string, values ...string) bool {
	return slices.Contains(values, s.raw(name))
}

func (s settings) list(name string) []string {
	if value := s.get(name); value != "" {
		return strings.Split(value, ",")
	}
	return nil
}
