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

func (c *Client) explain(call *call, result outcome) (*http.Response, error) {
	lost := result.retryPolicy.mayHaveWritten && call.changes()
	err := result.err
	_, refusedStream := errors.AsType[*httpstream.UpgradeFailureError](err)
	switch {
	case result.cancelled:
		return nil, err
	case refusedStream:
		// It stays what it is, so that the caller can fall back to SPDY.
		if refusal := refusedUpgrade(err); refusal != nil {
			c.explainStatus(&refusal.ErrStatus, result)
		}
	case err != nil:
		err = c.explainUnreachable(result)
	case result.code >= http.StatusBadRequest:
		if status := c.rewriteFailure(&result); lost {
			err = &apierrors.StatusError{ErrStatus: status}
		}
	}
	if lost {
		return nil, &LostError{fmt.Errorf("%w. %s", err, mayHaveActed), result.retryPolicy.attempts}
	} else if err != nil {
		return nil, err
	}
	return result.response, nil
}

func (c *Client) rewriteFailure(result *outcome) metav1.Status {
	// With this header, client-go would repeat the request, whether or not that is safe.
	result.response.Header.Del("Retry-After")
	var status metav1.Status
	if json.Unmarshal(result.body, &status) != nil || status.Kind != "Status" {
		text := strings.Join(strings.Fields(strings.ToValidUTF8(string(result.body), "?")), " ")
		status = apierrors.NewGenericServerResponse(result.code, "", schema.GroupResource{}, "", "", 0, false).ErrStatus
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		status.Message = strings.TrimSuffix(fmt.Sprintf("%s answered %s: %.300s", c.Link.Name(), result.response.Status, text), ": ")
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

// The server quotes the whole patched object when it cannot decode it, and that may be a Secret.
var quotedPatch = regexp.MustCompile(`patch: Invalid value: "(?:[^"\\]|\\.)*"`)

func (c *Client) explainStatus(status *metav1.Status, result outcome) {
	status.Message = quotedPatch.ReplaceAllString(status.Message, "the patch is not valid")
	var advice string
	switch {
	case result.code == http.StatusUnauthorized:
		advice = c.OnUnauthorized()
	case result.code == http.StatusForbidden:
		advice = adviseOnForbidden(status.Message)
	case result.timedOut:
		advice = fmt.Sprintf("Gave up on %s after %s (request_timeout)", c.Link.Name(), c.Timeout)
	}
	if advice != "" {
		status.Message = strings.TrimSuffix(status.Message, ".") + ". " + advice
	}
}

// brokenConnection matches the words that client-go looks for before it retries, or ends a watch with no error.
var brokenConnection = regexp.MustCompile(
	`connection reset by peer|use of closed network connection|server sent GOAWAY|transport connection broken|client connection lost`)

func (c *Client) explainUnreachable(result outcome) error {
	var (
		err, server     = result.err, c.Link.Name()
		verification    *tls.CertificateVerificationError
		notTLS          tls.RecordHeaderError
		prefix, message string
	)
	switch {
	case errors.Is(err, errSilence):
		message = fmt.Sprintf("timed out: %s did not answer within %s (request_timeout)", server, c.Timeout)
	case errors.As(err, &verification):
		message = fmt.Sprintf("certificate verify failed for %s: %v. Give its CA in `ca_cert` or the kubeconfig", server, verification.Err)
	case errors.As(err, &notTLS):
		message = server + " does not speak TLS: check the scheme and the port"
	case strings.Contains(err.Error(), "invalid header field"):
		message = "a token, or a name to impersonate, holds a line break or another character that HTTP does not allow"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), brokenConnection.MatchString(err.Error()):
		message = "the connection to " + server + " was reset before the answer came"
	default:
		prefix = "cannot reach " + server + ": "
		message = err.Error()
	}
	if result.timedOut && !errors.Is(err, errSilence) {
		message += fmt.Sprintf(". Gave up after %s (request_timeout)", c.Timeout)
	}
	return &UnreachableError{prefix: prefix, Cause: message}
}

// UnreachableError says that no answer came. It wraps nothing, or client-go would start retries of its own.
type UnreachableError struct{ prefix, Cause string }

func (e *UnreachableError) Error() string { return e.prefix + e.Cause }
