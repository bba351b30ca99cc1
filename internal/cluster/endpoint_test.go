package cluster

import "testing"

func TestServerURL(t *testing.T) {
	for name, c := range map[string]struct{ server, want, wantError string }{
		"no scheme":          {server: "a.test:6443", want: "https://a.test:6443"},
		"trailing slashes":   {server: " http://a.test/k8s// ", want: "http://a.test/k8s"},
		"an @ in the path":   {server: "https://a.test/me@b", want: "https://a.test/me@b"},
		"empty":              {server: " ", wantError: "has no `server`"},
		"a password":         {server: "https://me:pw@a.test", wantError: "user name or password"},
		"an unknown scheme":  {server: "ftp://a.test", wantError: "not a server's address"},
		"a port and no host": {server: "https://:6443", wantError: "not a server's address"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := serverURL(c.server)
			if c.wantError != "" {
				wantError(t, err, c.wantError)
				return
			}
			must(t, err)
			want(t, "URL", got.String(), c.want)
		})
	}
}

func TestChooseProxy(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://environment.test")
	t.Setenv("NO_PROXY", "direct.test,10.0.0.0/8")
	for name, c := range map[string]struct {
		options                Options
		proxyURL, server, want string
	}{
		"the environment's":            {server: "a.test", want: "http://environment.test"},
		"NO_PROXY with a domain":       {server: "api.direct.test"},
		"NO_PROXY with a range":        {server: "10.1.2.3:6443"},
		"the kubeconfig over NO_PROXY": {server: "direct.test", proxyURL: "socks5://config.test", want: "socks5://config.test"},
		"the task's, even for loopback": {
			server:   "127.0.0.1",
			proxyURL: "http://config.test",
			options:  Options{Proxy: "task.test:3128"},
			want:     "http://task.test:3128",
		},
		"no_proxy with a domain": {server: "api.a.test", options: Options{Proxy: "task.test", NoProxy: "b.test, .A.test"}},
		"no_proxy with another domain and port": {
			server:  "aa.test",
			options: Options{Proxy: "task.test", NoProxy: "a.test,aa.test:80"},
			want:    "http://task.test",
		},
		"no_proxy with the default port": {server: "a.test", options: Options{NoProxy: "a.test:443"}},
		"no_proxy with an IPv6 range":    {server: "[fd00::1]:6443", options: Options{NoProxy: "fd00::/8"}},
		"no_proxy with a wildcard":       {server: "a.test", options: Options{NoProxy: "*"}},
		"basic auth replaces the URL's": {
			server:  "a.test",
			options: Options{Proxy: "http://old:old@task.test", ProxyBasicAuth: "me:p@ss:/"},
			want:    "http://me:p%40ss%3A%2F@task.test",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, err := serverURL(c.server)
			must(t, err)
			chosen, err := chooseProxy(&c.options, c.proxyURL, server)
			must(t, err)
			want(t, "proxy", chosen.URL, c.want)
		})
	}
}
