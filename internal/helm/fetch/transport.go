package fetch

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
)

// maxSize limits a download. It is above the limit for a manifest, which the index of a large repository exceeds.
const maxSize = 256 << 20

// limitedTransport cancels its requests when ctx ends, and limits their responses to maxSize.
type limitedTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

// RoundTrip fails at once if Content-Length is above maxSize. Otherwise the body fails when it is read that far.
func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(t.ctx, cancel)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("%s%s is larger than the limit of %d MiB; check that it is a chart or an index",
		request.URL.Host, request.URL.Path, maxSize>>20)
	if response.ContentLength > maxSize {
		_ = response.Body.Close()
		return nil, tooLarge
	}
	response.Body = &limitedBody{ReadCloser: response.Body, tooLarge: tooLarge}
	return response, nil
}

// limitedBody is a response body that returns tooLarge once more than maxSize bytes have been read.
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

// asTransport wraps next in an *http.Transport, the only type that Helm's getter accepts.
func asTransport(next http.RoundTripper) *http.Transport {
	// An empty TLSNextProto turns off the outer transport's HTTP/2, which would register https itself.
	outer := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	outer.RegisterProtocol("http", next)
	outer.RegisterProtocol("https", next)
	return outer
}
