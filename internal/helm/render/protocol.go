package render

import (
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// The child reads its Job, and then the answer to each lookup, from its standard input. It writes its lookups to
// lookupPipe, and its Output as JSON to its standard output. All else is CBOR, since JSON cannot tell an integer
// from a float, and templates print the two differently.
const (
	// Subcommand is the argument with which this program must call Serve.
	Subcommand = "render-chart"
	lookupPipe = 3
)

type lookupRequest struct{ APIVersion, Kind, Namespace, Name string }

type lookupAnswer struct {
	Found map[string]any
	Error string
}

func newDecoder(input io.Reader) *cbor.Decoder {
	mode, _ := cbor.DecOptions{ // The options are within the library's bounds.
		DefaultMapType: reflect.TypeFor[map[string]any](), IntDec: cbor.IntDecConvertSignedOrFail, UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
	return mode.NewDecoder(input)
}
