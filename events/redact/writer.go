package redact

import (
	"bytes"
	"io"
	"regexp"
	"strings"
)

// Writer passes text on without secrets, wherever its writes divide the text. It holds back only an
// end that may be the start of a secret. If there are patterns, that is the end of any unfinished line.
//
// A finished line is not held back for less than half of a secret: whoever can make a target log
// text could then guess a secret letter by letter. Should the rest follow, it is still replaced.
type Writer struct {
	// SameLength pads each marker to the size of what it replaces. See [Redactor.FitsMarkers].
	SameLength bool

	secrets *Redactor
	out     io.Writer
	text    []byte // the end of what was written, from where a secret may start
	done    int    // how much of text has been passed on or replaced
	hiding  bool   // the last of that was replaced
	found   bool
}

// Writer returns a writer to out. Call End after the last write.
func (r *Redactor) Writer(out io.Writer) *Writer { return &Writer{secrets: r, out: out} }

// FitsMarkers reports whether each secret is at least as long as the marker.
func (r *Redactor) FitsMarkers() bool {
	for _, forms := range r.forms {
		if len(forms) > 0 && len(forms[len(forms)-1]) < len(Marker) {
			return false
		}
	}
	return len(r.patterns) == 0
}

// Use replaces the secrets to look for, for a text that outlasts a change to them.
func (w *Writer) Use(secrets *Redactor) { w.secrets = secrets }

// Found reports whether a secret was replaced.
func (w *Writer) Found() bool { return w.found }

func (w *Writer) Write(p []byte) (int, error) {
	text := p
	if len(w.text) > 0 {
		w.text = append(w.text, p...)
		text = w.text
	}
	open, held := w.secrets.openEnd(text)
	open, held = w.secrets.withOpenMatch(text, open, held)
	if err := w.pass(text, held, false); err != nil {
		return 0, err
	}
	w.text, w.done = append(w.text[:0], text[open:]...), w.done-open
	return len(p), nil
}

// End passes on what was held back. brokeOff is as for [Redactor.Cut].
func (w *Writer) End(brokeOff bool) error { return w.pass(w.text, len(w.text), brokeOff) }

// pass writes text up to limit, or to the end of a secret that starts before limit.
func (w *Writer) pass(text []byte, limit int, brokeOff bool) error {
	var out []byte
	for start, end := range w.secrets.find(text, limit, brokeOff) {
		if end <= w.done {
			continue
		}
		from := max(start, w.done)
		out = append(out, text[w.done:from]...)
		marker := ""
		if start >= w.done || !w.hiding { // Secrets that overlap share one marker.
			marker = markerFor(text[start:end])
		}
		if size := end - from; w.SameLength {
			marker = (marker + strings.Repeat("*", size))[:size]
		}
		out, w.done, w.hiding, w.found = append(out, marker...), end, true, true
	}
	if w.done < limit {
		if out == nil {
			out = text[w.done:limit]
		} else {
			out = append(out, text[w.done:limit]...)
		}
		w.done, w.hiding = limit, false
	}
	if len(out) == 0 {
		return nil
	}
	_, err := w.out.Write(out)
	return err
}

// openEscape matches the start of an escape at the end of a text.
var openEscape = regexp.MustCompile(`[%\\&][\w#;%\\&]*$`)

// openEnd returns where the first secret may start that further text would complete, and from where
// the text has to be held back.
func (r *Redactor) openEnd(text []byte) (open, held int) {
	open, held = len(text), len(text)
	if r.longest == 0 {
		return open, held
	}
	tail := max(0, len(text)-longestEscape)
	if at := openEscape.FindIndex(text[tail:]); at != nil {
		open, held = tail+at[0], tail+at[0]
	}
	endsLine := bytes.HasSuffix(text, []byte("\n"))
	for i := max(0, len(text)-r.Margin()); i < held; i++ {
		if i+1 < len(text) && !r.filter.canStart(text[i], text[i+1]) || !r.begins(text[i:], 1) {
			continue
		}
		if open = min(open, i); !endsLine || r.begins(text[i:], 2) {
			return open, i
		}
	}
	return open, held
}

// begins reports whether all of text spells the start of a secret, of which at most one part in so
// many is missing.
func (r *Redactor) begins(text []byte, parts int) bool {
	for first := range readings(text) {
		for _, form := range r.forms[first.char[0]] {
			rest, ok := strings.CutPrefix(form, first.char)
			if !ok {
				continue
			}
			if size, ok := spells(text[first.size:], rest, len(form)/parts, 0); ok && first.size+size == len(text) {
				return true
			}
		}
	}
	return false
}
