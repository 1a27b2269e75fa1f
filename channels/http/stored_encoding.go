package http

import (
	"errors"
	"io"

	"github.com/inturn-gateway/inturn/events/redact"
)

// decoderLead is more than a decoder reads beyond what it has given out: its window of 32 KiB at
// the worst rate, for each coding.
const decoderLead = 256 << 10

var errEncodedSecret = errors.New("it holds a secret inside its Content-Encoding, where it cannot be replaced")

// storesEncodings reports whether a Content-Encoding is a part of what the target stores. Its
// clients save such a body as it comes, so a decoded one would be a different file.
func (t *Target) storesEncodings() bool {
	return t.Credential.AWS != nil && isS3Service(t.Credential.AWS.Service)
}

// copyEncoded passes a body on with its codings, each part once its content has been searched. It
// stops short of the first secret.
func (r *relay) copyEncoded(out io.Writer, body io.Reader, codings []string) (redacted bool, _ error) {
	secrets := r.bodyRedactor(r.d)
	encoded := &delayedTee{
		in: body, out: out, delay: decoderLead + 2*secrets.Margin(),
		content: secrets.Writer(io.Discard), raw: secrets.Writer(io.Discard),
	}
	err := r.copy(encoded.content, encoded, codings)
	if err == nil {
		err = encoded.pass(len(encoded.held))
	}
	return errors.Is(err, errEncodedSecret), err
}

// delayedTee writes out what is read through it, some bytes later, unless a secret is found meanwhile.
type delayedTee struct {
	in           io.Reader
	out          io.Writer
	delay        int
	content, raw *redact.Writer
	held         []byte
}

func (t *delayedTee) Read(p []byte) (int, error) {
	if len(t.held) >= 2*t.delay {
		if err := t.pass(len(t.held) - t.delay); err != nil {
			return 0, err
		}
	}
	n, err := t.in.Read(p)
	t.held = append(t.held, p[:n]...)
	_, _ = t.raw.Write(p[:n]) // as io.Discard, it cannot fail
	return n, err
}

func (t *delayedTee) pass(n int) error {
	if t.content.Found() || t.raw.Found() {
		return errEncodedSecret
	}
	_, err := t.out.Write(t.held[:n])
	t.held = append(t.held[:0], t.held[n:]...)
	return err
}
