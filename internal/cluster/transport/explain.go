package transport

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/streaming/pkg/httpstream"
)

const mayHaveActed = "The server may have acted on the request, so look before running it again"

// explain turns the outcome of a call's last attempt into what RoundTrip returns.
// An HTTP error stays a response, with a hint added to its message. A network error becomes an UnreachableError.
// Either becomes a LostError if the call has side effects and the server may have acted on it.
func (c *Client) explain(call *call, result outcome) (*http.Response, error) {
	lost := result.retryPolicy.mayHaveWritten && call.hasSideEffects()
	err := result.err
	_, upgradeFailed := errors.AsType[*httpstream.UpgradeFailureError](err)
	switch {
	case result.cancelled:
		return nil, err
	case upgradeFailed:
		// The error keeps its type, so that the caller can fall back to SPDY.
		if status := upgradeStatus(err); status != nil {
			c.explainStatus(&status.ErrStatus, result)
		}
	case err != nil:
		err = c.explainUnreachable(result)
	case result.code >= http.StatusBadRequest:
		status := c.rewriteFailure(&result)
		if lost {
			err = &apierrors.StatusError{ErrStatus: status}
		}
	}
	if lost {
		return nil, &LostError{error: fmt.Errorf("%w. %s", err, mayHaveActed), Attempts: result.retryPolicy.maxAttempts}
	}
	if err != nil {
		return nil, err
	}
	return result.response, nil
}

// rewriteFailure replaces the body of an HTTP error with a Status that includes a hint, and returns that Status. A body that
// is no Status, such as a load balancer's error page, is quoted in the message.
func (c *Client) rewriteFailure(result *outcome) metav1.Status {
	// With this header, client-go would repeat the request, whether or not that is safe.
	result.response.Header.Del("Retry-After")
	var status metav1.Status
	if json.Unmarshal(result.body, &status) != nil || status.Kind != "Status" {
		text := strings.Join(strings.Fields(strings.ToValidUTF8(string(result.body), "?")), " ")
		status = apierrors.NewGenericServerResponse(result.code, "", schema.GroupResource{}, "", "", 0, false).ErrStatus
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		status.Message = strings.TrimSuffix(fmt.Sprintf("%s responded with %s: %.300s", c.Link.Name(), result.response.Status, text), ": ")
	}
	if status.Code == 0 {
		status.Code = int32(result.code) //nolint:gosec // Three digits.
	}
	c.explainStatus(&status, *result)
	if body, err := json.Marshal(status); err == nil {
		result.setBody(body)
		result.response.Header.Set("Content-Type", "application/json")
	}
	return status
}

// quotedPatch matches the part of a message in which the server quotes a whole patched object that it cannot decode. That
// object may be a Secret.
var quotedPatch = regexp.MustCompile(`patch: Invalid value: "(?:[^"\\]|\\.)*"`)

// explainStatus removes any quoted object from the Status's message, and appends a hint for a 401, a 403 or exhausted retries.
func (c *Client) explainStatus(status *metav1.Status, result outcome) {
	status.Message = quotedPatch.ReplaceAllString(status.Message, "the patch is not valid")
	var hint string
	switch {
	case result.code == http.StatusUnauthorized:
		hint = c.OnUnauthorized()
	case result.code == http.StatusForbidden:
		hint = forbiddenHint(status.Message)
	case result.timedOut:
		hint = fmt.Sprintf("Gave up on %s after %s (request_timeout)", c.Link.Name(), c.Timeout)
	}
	if hint != "" {
		status.Message = strings.TrimSuffix(status.Message, ".") + ". " + hint
	}
}

// brokenConnection matches the text that client-go looks for in an error before it retries, or ends a watch with no error. Our
// own message must not contain it.
var brokenConnection = regexp.MustCompile(
	`connection reset by peer|use of closed network connection|server sent GOAWAY|transport connection broken|client connection lost`)

// explainUnreachable returns an UnreachableError that says in plain words why an attempt got no response.
func (c *Client) explainUnreachable(result outcome) error {
	err := result.err
	server := c.Link.Name()
	var (
		verification    *tls.CertificateVerificationError
		notTLS          tls.RecordHeaderError
		prefix, message string
	)
	switch {
	case errors.Is(err, errIdleTimeout):
		message = fmt.Sprintf("timed out: %s did not respond within %s (request_timeout)", server, c.Timeout)
	case errors.As(err, &verification):
		message = fmt.Sprintf("certificate verify failed for %s: %v. Give its CA in `ca_cert` or the kubeconfig", server, verification.Err)
	case errors.As(err, &notTLS):
		message = server + " does not speak TLS: check the scheme and the port"
	case strings.Contains(err.Error(), "invalid header field"):
		message = "a token, or a name to impersonate, holds a line break or another character that HTTP does not allow"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), brokenConnection.MatchString(err.Error()):
		message = "the connection to " + server + " was reset before the response arrived"
	default:
		prefix = "cannot reach " + server + ": "
		message = err.Error()
	}
	if result.timedOut && !errors.Is(err, errIdleTimeout) {
		message += fmt.Sprintf(". Gave up after %s (request_timeout)", c.Timeout)
	}
	return &UnreachableError{prefix: prefix, Cause: message}
}
