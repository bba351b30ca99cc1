package transport

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const deniedPods = `User "jane" cannot list resource "pods" in API group ""`

func TestExplainHTTPError(t *testing.T) {
	status := func(message string) string {
		body, _ := json.Marshal(map[string]string{"kind": "Status", "message": message})
		return string(body)
	}
	for name, c := range map[string]struct {
		code       int
		body, want string
	}{
		"a Status":       {404, status("not found"), "not found"},
		"an error page":  {400, "<p>\n bad\xff\n</p>", testServer + " responded with 400 Bad Request: <p> bad? </p>"},
		"no body":        {404, "", testServer + " responded with 404 Not Found"},
		"a 401":          {401, status("Unauthorized."), "Unauthorized. Log in again"},
		"a 403":          {403, status(deniedPods), deniedPods + ". " + forbiddenHint(deniedPods)},
		"a quoted patch": {422, status(`patch: Invalid value: "{\"data\":\"secret\"}": bad`), "the patch is not valid: bad"},
	} {
		t.Run(name, func(t *testing.T) {
			got := get(t.Context(), newTestClient(t, failWith(c.code, c.body)), podsPath)
			var decoded metav1.Status
			wantEqual(t, "decoding error", json.Unmarshal([]byte(got.body), &decoded), nil)
			wantEqual(t, "message", decoded.Message, c.want)
			wantEqual(t, "code", int(decoded.Code), c.code)
			wantEqual(t, "Content-Type", got.header.Get("Content-Type"), "application/json")
		})
	}
}

func TestExplainNetworkError(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"connection refused": {errRefused, "cannot reach " + testServer + ": dial tcp: connection refused"},
		"connection reset":   {errReset, "the connection to " + testServer + " was reset before the response arrived"},
		"end of file":        {io.EOF, "was reset before the response arrived"},
		"a bad certificate":  {&tls.CertificateVerificationError{Err: errors.New("expired")}, "certificate verify failed"},
		"not TLS":            {tls.RecordHeaderError{}, "does not speak TLS"},
		"a bad header":       {errors.New("net/http: invalid header field value"), "holds a line break"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := get(t.Context(), newTestClient(t, breakWith(c.err)), podsPath).err
				wantError(t, err, c.want)
				_, unreachable := errors.AsType[*UnreachableError](err)
				wantEqual(t, "is an UnreachableError", unreachable, true)
				// Either of these would make client-go retry.
				wantEqual(t, "wrapped error", errors.Unwrap(err), nil)
				wantEqual(t, "matches brokenConnection", brokenConnection.MatchString(err.Error()), false)
			})
		})
	}
}

func TestForbiddenHint(t *testing.T) {
	const rule = ` with the rule {apiGroups: [""], resources: ["pods"], verbs: ["list"]}`
	for name, c := range map[string]struct{ message, want string }{
		"in a namespace": {deniedPods + ` in the namespace "a"`, `To allow it, bind "jane" to a Role in the namespace "a"` + rule},
		"cluster-wide":   {deniedPods + " at the cluster scope", `To allow it, bind "jane" to a ClusterRole` + rule},
		"a path": {
			`User "jane" cannot get path "/metrics"`,
			`To allow it, bind "jane" to a ClusterRole with the rule {nonResourceURLs: ["/metrics"], verbs: ["get"]}`,
		},
		"a Secret's creation": {
			`secrets "web" is forbidden: User "jane" cannot create resource "secrets" in API group ""`,
			`To allow it, bind "jane" to a ClusterRole with the rule {apiGroups: [""], resources: ["secrets"], verbs: ["create"]}`,
		},
		"anonymous": {
			`User "system:anonymous" cannot get path "/"`,
			"The server saw no credentials that it knows: check the kubeconfig's user, or set `api_key`",
		},
		"admission control": {"exceeded quota", ""},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, "hint", forbiddenHint(c.message), c.want) })
	}
}

func TestIsDenied(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	wantEqual(t, "RBAC", IsDenied(apierrors.NewForbidden(pods, "a", errors.New(deniedPods))), true)
	wantEqual(t, "a quota", IsDenied(apierrors.NewForbidden(pods, "a", errors.New("exceeded quota"))), false)
	wantEqual(t, "not a 403", IsDenied(errors.New(deniedPods)), false)
	wantEqual(t, "nil", IsDenied(nil), false)
}
