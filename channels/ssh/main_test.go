package ssh_test

import (
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/inturn-gateway/inturn/channels/ssh"
	"github.com/inturn-gateway/inturn/harness/channeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func hops(f *channeltest.Fixture) []ssh.Hop { return f.Config.Targets["t"].Remote.(*ssh.Target).Hops }

func hurryKeepalives(f *channeltest.Fixture) {
	ssh.SetKeepalive(channeltest.Must(f.SenderFor(f.Command("true").Call)), 200*time.Millisecond)
}
