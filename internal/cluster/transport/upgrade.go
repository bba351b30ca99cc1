package transport

import (
	"errors"
	"net"
	"net/http"
	"regexp"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/streaming/pkg/httpstream"

	"kubeplay/internal/cluster/credential"
)

// badHandshake finds the HTTP status of a failed upgrade whose response was no Status object, as from a proxy.
// The WebSocket dialer keeps that code only in its error's text.
var badHandshake = regexp.MustCompile(`bad handshake \((\d{3})`)

// upgrade makes one attempt to open a WebSocket or SPDY connection.
// It dials in another goroutine, because both dialers ignore their context while they wait for the response.
func (t *transport) upgrade(request *http.Request, current *credential.Credential) outcome {
	if config, _ := utilnet.TLSClientConfig(t.upgrader); config != nil && current.Certificate != nil {
		setClientCertificate(config, current.Certificate)
	}
	done := make(chan outcome, 1)
	go func() {
		response, err := t.upgrader.RoundTrip(request) //nolint:bodyclose // By receive, or by the caller.
		if err != nil {
			done <- failedUpgrade(err)
			return
		}
		done <- receive(response, true)
	}()
	select {
	case result := <-done:
		return result
	case <-request.Context().Done():
		return outcome{err: request.Context().Err(), sent: true}
	}
}

// failedUpgrade turns a dialer's error into an outcome, with the HTTP status if there was a response.
func failedUpgrade(err error) outcome {
	network, isNetwork := errors.AsType[*net.OpError](err)
	dialFailed := isNetwork && network.Op == "dial"
	result := outcome{err: err, sent: !dialFailed}
	if status := upgradeStatus(err); status != nil {
		result.code = int(status.ErrStatus.Code)
	} else if match := badHandshake.FindStringSubmatch(err.Error()); match != nil {
		result.code, _ = strconv.Atoi(match[1])
	}
	return result
}

// upgradeStatus returns the Status with which the server rejected a WebSocket upgrade, or nil if err holds none.
func upgradeStatus(err error) *apierrors.StatusError {
	failure, ok := errors.AsType[*httpstream.UpgradeFailureError](err)
	if !ok {
		return nil
	}
	status, _ := errors.AsType[*apierrors.StatusError](failure.Cause)
	return status
}
