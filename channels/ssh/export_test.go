package ssh

import (
	"time"

	"github.com/inturn-gateway/inturn/channels"
)

const MaxHandshakes = maxHandshakes

func SetKeepalive(s channels.Sender, every time.Duration) { s.(*client).keepalive = every }
