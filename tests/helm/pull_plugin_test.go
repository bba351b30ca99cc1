//go:build integration

package helm

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testserver"
)

// signingKeys returns the paths of a private and a public keyring for the name "signer".
func signingKeys(t *testing.T) (private, public string) {
	t.Helper()
	key, err := openpgp.NewEntity("signer", "", "signer@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	if err != nil {
		t.Fatal(err)
	}
	var secret, shared bytes.Buffer
	if key.SerializePrivate(&secret, nil) != nil || key.Serialize(&shared) != nil {
		t.Fatal("the key cannot be written")
	}
	return e2e.TempFile(t, "secring.gpg", secret.String()), e2e.TempFile(t, "pubring.gpg", shared.String())
}

func TestPullKeepsOnlyVerifiedCharts(t *testing.T) {
	t.Parallel()
	private, public := signingKeys(t)
	repository := testserver.StartChartRepository(t, testserver.WithLogin)
	testserver.RunHelm(t, "package",
		testserver.SmallChart(t, "web", "1.0.0"), testserver.SmallChart(t, "web", "2.0.0"), testserver.SmallChart(t, "tampered", "1.0.0"),
		"--sign", "--key", "signer", "--keyring", private, "--destination", repository.Dir)
	tampered := testserver.SmallChart(t, "tampered", "1.0.0")
	if err := os.WriteFile(filepath.Join(tampered, "values.yaml"), []byte("greeting: forged\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	repository.Publish(t, testserver.PackageChart(t, tampered))

	output := e2e.Play{File: "../testdata/helm_pull.yml", Args: []string{"-v"}, Vars: map[string]any{
		"ns":      "unused",
		"url":     repository.URL,
		"user":    testserver.ChartUser,
		"secret":  testserver.ChartPassword,
		"keyring": public,
		"into":    filepath.Join(t.TempDir(), "my charts"),
	}}.Pass(t)
	e2e.WantNoText(t, output, testserver.ChartPassword)
}

func TestPluginsAndKustomizeUseBuiltInHelm(t *testing.T) {
	t.Parallel()
	private, public := signingKeys(t)
	archives := t.TempDir()
	signed := filepath.Dir(e2e.TempFile(t, "plugin.yaml", "name: signed\nversion: 1.0.0\ncommand: echo\n"))
	testserver.RunHelm(t, "plugin", "package", signed, "--key", "signer", "--keyring", private, "--destination", archives)
	_, otherKeyring := signingKeys(t)

	chart := testserver.SmallChart(t, "web", "1.0.0")
	kustomization := "helmGlobals: {chartHome: .}\nhelmCharts: [{name: web, releaseName: shop, valuesInline: {greeting: inflated}}]\n"
	if err := os.WriteFile(filepath.Join(filepath.Dir(chart), "kustomization.yaml"), []byte(kustomization), 0o600); err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "helm")
	if err := os.Symlink(e2e.Installed(t).Binary, link); err != nil {
		t.Fatal(err)
	}
	output := e2e.Play{File: "../testdata/helm_program.yml", Vars: map[string]any{
		"ns": "unused", "kubeplay": e2e.Installed(t).Binary, "link": link, "kustomization": filepath.Dir(chart),
		"archive": filepath.Join(archives, "signed-1.0.0.tgz"), "keyring": public, "strangers": otherKeyring, "work": t.TempDir(),
	}}.Pass(t)
	e2e.WantText(t, output, "reaches no cluster")
}
