package render

import (
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// The child reads its Job from stdin, and then the response to each lookup. It writes its lookup requests to the
// descriptor lookupPipe, and its result as JSON to stdout. Everything but the result is CBOR, since JSON cannot tell
// an integer from a float, and templates print the two differently.
const (
	// Subcommand is the argument with which the binary must call Serve.
	Subcommand = "render-chart"
	lookupPipe = 3
)

type lookupRequest struct{ APIVersion, Kind, Namespace, Name string }

type lookupResponse struct {
	Found map[string]any
	Error string
}

// newDecoder returns a CBOR decoder that gives the map and integer types that templates expect, with the highest size limits.
func newDecoder(input io.Reader) *cbor.Decoder {
	mode, _ := cbor.DecOptions{ // The options are within the library's bounds.
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		IntDec:           cbor.IntDecConvertSignedOrFail,
		UTF8:             cbor.UTF8DecodeInvalid,
		MaxNestedLevels:  math.MaxUint16,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
	}.DecMode()
	return mode.NewDecoder(input)
}
