// Package xmlfile reads XML in the encoding that it declares, and gives each token its line.
package xmlfile

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

const deepestElement = 100

// Walk visits the tokens of a file. A text that is decoded has been read by its byte order mark.
func Walk(file, text string, decoded bool, visit func(xml.Token, draft.Place)) error {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if decoded {
			return input, nil
		}
		encoding, err := spec.FindEncoding(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	for depth := 0; ; {
		at := draft.Place{File: file}
		at.Line, _ = decoder.InputPos()
		token, err := decoder.Token()
		switch syntax, isSyntax := errors.AsType[*xml.SyntaxError](err); {
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax:
			at.Line = syntax.Line
			cause := strings.Replace(syntax.Msg, "unexpected EOF", "the file is cut short", 1)
			return at.Errorf("this is not well-formed XML: %s", cause)
		case err != nil:
			return at.Errorf("%w", err)
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if depth > deepestElement {
			return at.Errorf("elements are nested past the limit of %d", deepestElement)
		}
		visit(token, at)
	}
}
