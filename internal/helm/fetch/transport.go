package fetch

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
)

// maxSize is above a manifest's, since the index of a large repository passes that.
const maxSize = 256 << 20

// limitedTransport ends its requests with a context, and their answers at maxSize.
type limitedTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(t.ctx, cancel)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("%s%s is larger than the limit of %d MiB; check that it is a chart or an index", request.URL.Host, request.URL.Path, maxSize>>20)
	if response.ContentLength > maxSize {
		_ = response.Body.Close()
		return nil, tooLarge
	}
	response.Body = &limitedBody{ReadCloser: response.Body, tooLarge: tooLarge}
	return response, nil
}

type limitedBody struct {
	io.ReadCloser
	size     int
	tooLarge error
}

func (b *limitedBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	b.size += count
	if b.size > maxSize {
		return 0, b.tooLarge
	}
	return count, err
}

// asTransport wraps next in the one type that Helm's getter takes.
func asTransport(next http.RoundTripper) *http.Transport {
	// Left unset, HTTP/2 would claim https for itself.
	outer := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	outer.RegisterProtocol("http", next)
	outer.RegisterProtocol("https", next)
	return outer
}
