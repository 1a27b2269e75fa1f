package httpio

import (
	"net/http"

	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// ConfirmDelivery sends what was written, and tells the gateway if a final answer in it could not
// leave. It does not ask whether the client is still there: one that has its answer may be gone.
func ConfirmDelivery(w http.ResponseWriter, delivery *gateway.Delivery) {
	if delivery.Matters() && !Flush(w) {
		delivery.Failed()
	}
}
