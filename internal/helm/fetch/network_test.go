package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/getter"
)

func network(t *testing.T) *Network {
	t.Helper()
	for _, name := range []string{"HOME", "HELM_PLUGINS", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(t.TempDir(), "config.json"))
	return New(t.Context(), time.Minute)
}

func get(t *testing.T, address string, options ...getter.Option) (string, error) {
	t.Helper()
	fetcher, err := network(t).Getters().ByScheme("https")
	if err != nil {
		t.Fatal(err)
	}
	data, err := fetcher.Get(address, options...)
	if err != nil {
		return "", err
	}
	return data.String(), nil
}

func TestDownloadSizeLimit(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/endless" {
			w.Header().Set("Content-Length", fmt.Sprint(maxSize+1))
			return
		}
		chunk := make([]byte, 1<<20)
		for r.Context().Err() == nil {
			_, _ = w.Write(chunk)
		}
	}))
	defer server.Close()
	_, endless := get(t, server.URL+"/endless")
	_, announced := get(t, server.URL+"/index.yaml")
	plain := network(t)
	plain.PlainHTTP = true
	client, done, err := plain.Registry()
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	_, pulled := client.Pull(server.Listener.Addr().String() + "/web:1.0.0")
	for _, err := range []error{endless, announced, pulled} {
		if !strings.Contains(fmt.Sprint(err), "larger than the limit of 256 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

// The settings are read from private fields, which a new Helm may rename.
func TestGetterKeepsTLSSettings(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "certificates: ", len(r.TLS.PeerCertificates))
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	save := func(kind string, data []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	cert := save("CERTIFICATE", server.Certificate().Raw)
	key := save("PRIVATE KEY", private)
	for _, c := range []struct {
		option getter.Option
		want   string
	}{
		{getter.WithInsecureSkipVerifyTLS(false), "unknown authority"},
		{getter.WithInsecureSkipVerifyTLS(true), "certificates: 0"},
		{getter.WithTLSClientConfig("", "", cert), "certificates: 0"},
		{getter.WithTLSClientConfig(cert, key, cert), "certificates: 1"},
	} {
		if got := fmt.Sprint(get(t, server.URL, c.option)); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
