package testserver

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestChartRepositoryLogin(t *testing.T) {
	for _, c := range []struct {
		name           string
		login          Login
		user, password string
		want           int
	}{
		{"open", WithoutLogin, "", "", http.StatusOK},
		{"valid login", WithLogin, ChartUser, ChartPassword, http.StatusOK},
		{"wrong password", WithLogin, ChartUser, "wrong", http.StatusUnauthorized},
		{"wrong user", WithLogin, "other", ChartPassword, http.StatusUnauthorized},
	} {
		t.Run(c.name, func(t *testing.T) {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, StartChartRepository(t, c.login).URL+"/index.yaml", nil)
			if err != nil {
				t.Fatal(err)
			}
			request.SetBasicAuth(c.user, c.password)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if response.StatusCode != c.want {
				t.Errorf("got status %d, want %d", response.StatusCode, c.want)
			}
		})
	}
}

func TestCopyRequests(t *testing.T) {
	for _, c := range []struct {
		name, drop, want string
	}{
		{"nothing to drop", "", "bind;search ops;unbind;"},
		{"one request matches", "ops", "bind;unbind;"},
		{"no request matches", "devs", "bind;search ops;unbind;"},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := io.MultiReader(strings.NewReader("bind;"), strings.NewReader("search ops;"), strings.NewReader("unbind;"))
			var server strings.Builder
			copyRequests(&server, client, c.drop)
			if server.String() != c.want {
				t.Errorf("the server got %q, want %q", &server, c.want)
			}
		})
	}
}
