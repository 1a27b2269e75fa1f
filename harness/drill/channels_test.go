package drill

import (
	"testing"

	"github.com/inturn-gateway/inturn/channels/all"
)

func TestEveryChannelCanBeDrilled(t *testing.T) {
	for _, c := range all.Channels {
		if _, found := channelsByName[c.Info().Name]; !found {
			t.Errorf("channelsByName has no fake target for %s", c.Info().Name)
		}
	}
}
