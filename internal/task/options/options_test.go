package options

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
)

func TestSecondsDoesNotOverflow(t *testing.T) {
	if got := Seconds(math.MaxInt64); got != math.MaxInt32*time.Second {
		t.Errorf("got %v", got)
	}
}

func TestStringMap(t *testing.T) {
	got, err := StringMap("labels", map[string]any{"text": "a", "number": int64(1), "flag": true})
	checkError(t, err, "")
	if diff := cmp.Diff(map[string]string{"text": "a", "number": "1", "flag": "true"}, got); diff != "" {
		t.Error(diff)
	}
	for _, value := range []any{1.1, nil, []any{"a"}} {
		_, err := StringMap("labels", map[string]any{"version": value})
		checkError(t, err, `labels: the value of "version"`)
	}
}

func TestCheckSelectors(t *testing.T) {
	for name, c := range map[string]struct {
		selectors []string
		valid     bool
	}{
		"two selectors": {selectors: []string{"a=b", "c"}, valid: true},
		"none":          {selectors: []string{}},
		"a blank item":  {selectors: []string{"a=b", " "}},
		"malformed":     {selectors: []string{"a in ("}},
	} {
		if err := CheckSelectors(c.selectors); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSetKubeconfig(t *testing.T) {
	for name, c := range map[string]struct {
		value     any
		wantPaths []string
		wantError string
	}{
		"not set":     {},
		"a path list": {value: "/a::/b", wantPaths: []string{"/a", "/b"}},
		"a list":      {value: []any{"/a", "/b:/c"}, wantPaths: []string{"/a", "/b", "/c"}},
		"YAML text":   {value: "kind: Config\nusers: []", wantError: "from_yaml"},
		"JSON text":   {value: `{"kind": "Config"}`, wantError: "from_yaml"},
		"a number":    {value: int64(1), wantError: "must be a path"},
	} {
		t.Run(name, func(t *testing.T) {
			var access cluster.Options
			checkError(t, SetKubeconfig(&access, c.value, &redact.Mask{}), c.wantError)
			if !slices.Equal(access.KubeconfigPaths, c.wantPaths) {
				t.Errorf("got %v, want %v", access.KubeconfigPaths, c.wantPaths)
			}
		})
	}
}

func TestClusterAccess(t *testing.T) {
	t.Setenv("K8S_AUTH_PROXY_HEADERS_USER_AGENT", "from-variable")
	t.Setenv("K8S_AUTH_PROXY_HEADERS_BASIC_AUTH", "from-variable")
	user := map[string]any{"name": "a", "user": map[string]any{"token": "correct-horse"}}
	o := Cluster{
		RequestTimeout:    5,
		ImpersonateGroups: []string{" a ", "", "b"},
		ProxyHeaders:      ProxyHeaders{BasicAuth: "from-option"},
		Kubeconfig:        map[string]any{"users": []any{user}},
	}
	var mask redact.Mask
	access, err := o.Access(&mask)
	checkError(t, err, "")
	got := []any{access.RequestTimeout, access.ImpersonateGroups, access.BasicAuth, access.ProxyUserAgent, mask.Message("as correct-horse")}
	want := []any{5 * time.Second, []string{"a", "b"}, "from-option", "from-variable", "as ********"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	_, err = Cluster{}.Access(&mask)
	checkError(t, err, "request_timeout")
}

func TestReadsKubeconfig(t *testing.T) {
	for name, c := range map[string]struct {
		values ansible.Values
		want   bool
	}{
		"no options":                    {want: true},
		"a host alone":                  {values: ansible.Values{"host": "h"}, want: true},
		"a token alone":                 {values: ansible.Values{"api_key": "t"}, want: true},
		"a host and an empty token":     {values: ansible.Values{"host": "h", "api_key": ""}, want: true},
		"a certificate without its key": {values: ansible.Values{"host": "h", "client_cert": "c"}, want: true},
		"a host and a token":            {values: ansible.Values{"host": "h", "api_key": "t"}},
		"a host and a certificate":      {values: ansible.Values{"host": "h", "client_cert": "c", "client_key": "k"}},
		"a host and a password":         {values: ansible.Values{"host": "h", "username": "u", "password": "p"}},
	} {
		if got := readsKubeconfig(c.values); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestParseGoal(t *testing.T) {
	for name, c := range map[string]struct {
		options   WaitingFor
		deletes   bool
		wantError string
	}{
		"no goal": {deletes: true},
		"a condition's default status": {
			options: WaitingFor{WaitFor: []string{"create"}, Waiting: Waiting{WaitCondition: Condition{Status: "True"}}},
		},
		"with wait_condition": {
			options:   WaitingFor{WaitFor: []string{"create"}, Waiting: Waiting{WaitCondition: Condition{Type: "Ready"}}},
			wantError: "wait_for cannot be combined with wait_condition",
		},
		"delete in a delete": {options: WaitingFor{WaitFor: []string{"delete"}}, deletes: true},
		"create in a delete": {options: WaitingFor{WaitFor: []string{"create"}}, deletes: true, wantError: "can only be delete"},
		"a malformed entry":  {options: WaitingFor{WaitForAny: []string{"soon"}}, wantError: "wait_for_any: "},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.options.ParseGoal(c.deletes, nil)
			checkError(t, err, c.wantError)
		})
	}
}

func TestWaiterFor(t *testing.T) {
	for name, c := range map[string]struct {
		options                 WaitingFor
		wantWaiter, wantWarning bool
	}{
		"no wait":                  {},
		"wait":                     {options: WaitingFor{Waiting: Waiting{Wait: true}}, wantWaiter: true},
		"wait_for implies wait":    {options: WaitingFor{WaitFor: []string{"create"}}, wantWaiter: true},
		"a condition without wait": {options: WaitingFor{Waiting: Waiting{WaitCondition: Condition{Type: "Ready"}}}, wantWarning: true},
		"a reason without a type": {
			options:     WaitingFor{Waiting: Waiting{Wait: true, WaitCondition: Condition{Reason: "Done"}}},
			wantWaiter:  true,
			wantWarning: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			goal, err := c.options.ParseGoal(false, nil)
			checkError(t, err, "")
			var log notice.Log
			waiter := c.options.WaiterFor(notice.With(t.Context(), &log), nil, goal, true)
			if (waiter != nil) != c.wantWaiter || (len(log.Warnings()) > 0) != c.wantWarning {
				t.Errorf("got %+v and the warnings %q", waiter, log.Warnings())
			}
			if waiter != nil && !waiter.Goal.Strict {
				t.Error("the goal is not strict")
			}
		})
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
