package section

import (
	"regexp"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// kubernetesMagic starts a Kubernetes object in protobuf. An envelope follows, whose first field
// holds the API version and the kind.
const kubernetesMagic = "k8s\x00"

// plainKind is what may be quoted in the gateway's own words.
var plainKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w{1,63} \([\w./-]{1,100}\)$`) })

func kubernetes(label, body string) []Section {
	typeMeta := protobufField([]byte(body[len(kubernetesMagic):]), 1)
	kind := string(protobufField(typeMeta, 2)) + " (" + string(protobufField(typeMeta, 1)) + ")"
	if !plainKind().MatchString(kind) {
		kind = "object"
	}
	warning := "This is a Kubernetes " + kind + " in protobuf, which cannot be read here. " +
		"To see what it says, have the agent send JSON, as kubectl apply -f does."
	return slices.Concat(Of(label, Warning, warning), Of(label, Bytes, body))
}

// protobufField returns a message's field of bytes, or nil. If it is repeated, the last one counts.
func protobufField(message []byte, wanted protowire.Number) (value []byte) {
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && wireType == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			value, _ = protowire.ConsumeBytes(message[tagLength:])
		}
		message = message[length:]
	}
	return value
}
