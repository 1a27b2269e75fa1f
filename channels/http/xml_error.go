package http

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
)

// reportsXMLError reports whether a body is one of the ways in which S3 fails after it has sent a
// 200: an Error document, a DeleteResult with an Error in it, or a declaration and nothing more.
func reportsXMLError(a *answer) bool {
	body := bytes.TrimSpace(trimByteOrderMark(a.content.Data))
	if !bytes.HasPrefix(body, []byte("<")) {
		return false
	}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the names are ASCII
	for declared, rooted := false, false; ; {
		token, err := decoder.RawToken()
		if err != nil {
			return errors.Is(err, io.EOF) && declared && !rooted
		}
		switch token := token.(type) {
		case xml.ProcInst:
			declared = true
		case xml.StartElement:
			if name := token.Name.Local; name == "Error" || !rooted && name != "DeleteResult" {
				return name == "Error"
			}
			rooted = true
		}
	}
}
