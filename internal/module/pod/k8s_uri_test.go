package pod

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod/forward"
)

func TestEncodeBody(t *testing.T) {
	const form = "form-urlencoded"
	for name, c := range map[string]struct {
		format          string
		body            any
		want, wantError string
	}{
		"no body":                      {format: "json"},
		"text as JSON":                 {format: "json", body: "{not json", want: "{not json"},
		"a mapping as JSON":            {format: "json", body: map[string]any{"a": 1}, want: `{"a":1}`},
		"a raw number":                 {format: "raw", body: int64(1), want: "1"},
		"a raw mapping":                {format: "raw", body: map[string]any{}, wantError: "set body_format"},
		"a form from a mapping":        {format: form, body: map[string]any{"a": []any{1, "x y"}, "b": nil}, want: "a=1&a=x+y"},
		"a form from pairs":            {format: form, body: []any{[]any{"a", 1}, []any{"a", 2}}, want: "a=1&a=2"},
		"a form with a nested mapping": {format: form, body: map[string]any{"a": map[string]any{}}, wantError: "a form's body"},
		"a form from a number":         {format: form, body: int64(1), wantError: "a form's body"},
	} {
		t.Run(name, func(t *testing.T) {
			o := k8sURIOptions{Body: c.body, BodyFormat: c.format}
			got, _, err := o.encodeBody()
			checkError(t, err, c.wantError)
			if string(got) != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestURIResultDropsHeadersThatControlAnsible(t *testing.T) {
	header := http.Header{"X-Request-Id": {"1", "2"}}
	for _, name := range []string{"Failed", "Ansible-Facts", "Stdout-Lines", "Rc", "Warnings", "Item", "Attempts", "Log"} {
		header.Set(name, "set by the server")
	}
	var o k8sURIOptions
	got := o.result(t.Context(), &forward.Response{Status: http.StatusNotFound, URL: "http://web/a#token", Header: header})
	want := ansible.Result{
		"x_request_id": "1, 2",
		"status":       http.StatusNotFound,
		"url":          "http://web/a",
		"redirected":   false,
		"msg":          "HTTP Error 404: Not Found",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
