//go:build integration

package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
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
	return tempFile(t, "secring.gpg", secret.String()), tempFile(t, "pubring.gpg", shared.String())
}

func TestAPullKeepsOnlyChartsThatPassVerification(t *testing.T) {
	t.Parallel()
	private, public := signingKeys(t)
	repository := startChartRepository(t, withLogin)
	publisherHelm(t, "package", smallChart(t, "web", "1.0.0"), smallChart(t, "web", "2.0.0"), smallChart(t, "tampered", "1.0.0"),
		"--sign", "--key", "signer", "--keyring", private, "--destination", repository.Dir)
	tampered := smallChart(t, "tampered", "1.0.0")
	if err := os.WriteFile(filepath.Join(tampered, "values.yaml"), []byte("greeting: forged\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	repository.publish(t, packageChart(t, tampered))

	output := play{File: "testdata/helm_pull.yml", Args: []string{"-v"}, Vars: map[string]any{
		"ns": "unused", "url": repository.URL, "user": chartUser, "secret": chartPassword, "keyring": public, "into": filepath.Join(t.TempDir(), "my charts"),
	}}.pass(t)
	if bytes.Contains([]byte(output), []byte(chartPassword)) {
		t.Errorf("the password shows:\n%s", output)
	}
}

func TestPluginsAndKustomizeGetTheBuiltInHelm(t *testing.T) {
	t.Parallel()
	private, public := signingKeys(t)
	archives := t.TempDir()
	signed := filepath.Dir(tempFile(t, "plugin.yaml", "name: signed\nversion: 1.0.0\ncommand: echo\n"))
	publisherHelm(t, "plugin", "package", signed, "--key", "signer", "--keyring", private, "--destination", archives)
	_, strangers := signingKeys(t)

	chart := smallChart(t, "web", "1.0.0")
	kustomization := "helmGlobals: {chartHome: .}\nhelmCharts: [{name: web, releaseName: shop, valuesInline: {greeting: inflated}}]\n"
	if err := os.WriteFile(filepath.Join(filepath.Dir(chart), "kustomization.yaml"), []byte(kustomization), 0o600); err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "helm")
	if err := os.Symlink(installed(t).Binary, link); err != nil {
		t.Fatal(err)
	}
	output := play{File: "testdata/helm_program.yml", Vars: map[string]any{
		"ns": "unused", "kubeplay": installed(t).Binary, "link": link, "kustomization": filepath.Dir(chart),
		"archive": filepath.Join(archives, "signed-1.0.0.tgz"), "keyring": public, "strangers": strangers, "work": t.TempDir(),
	}}.pass(t)
	wantText(t, output, "reaches no cluster")
}
