// Package jsonio encodes and decodes JSON with the options that the stored files and the --json output depend on.
package jsonio

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// options keeps format version 1 byte for byte: sorted map keys, null for a nil slice, omitempty for 0 and false,
// and U+FFFD for invalid UTF-8. HTML escaping is off so that expressions such as a < b stay readable.
var options = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Marshal returns the compact encoding of value.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, options) }

// Unmarshal decodes data into value. Member names match in any letter case.
func Unmarshal(data []byte, value any) error { return json.Unmarshal(data, value, options) }

// Write encodes value to w, followed by a newline. An empty indent gives one line. On an encoding error it writes nothing.
func Write(w io.Writer, value any, indent string) error {
	format := options
	if indent != "" {
		format = json.JoinOptions(options, jsontext.WithIndent(indent))
	}
	data, err := json.Marshal(value, format)
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}

// Equal reports whether a and b can be encoded and have the same encoding.
func Equal[T any](a, b T) bool {
	dataA, errA := Marshal(a)
	dataB, errB := Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(dataA, dataB)
}
