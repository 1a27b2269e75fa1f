package secret

// Setting is a value that a configuration either writes out or keeps as a secret.
type Setting struct {
	Text   string
	Source *Source `json:"-"` // nil for text; it may differ between the nodes of a cluster
}

// String returns the text, or the place of the secret.
func (s Setting) String() string {
	if s.Source != nil {
		return "the secret in " + s.Source.String()
	}
	return s.Text
}
