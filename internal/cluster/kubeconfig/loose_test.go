package kubeconfig

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecodeLooselyAcceptsTemplateOutput(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		name := fmt.Sprint(rapid.Int64Min(1).Draw(r, "name"))
		ca := rapid.SliceOfN(rapid.Byte(), 30, 200).Draw(r, "CA")
		flag := rapid.SampledFrom([]string{"true", `"true"`, "'True'", "yes", `"false"`, "False"}).Draw(r, "flag")
		var folded []string
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(ca)), rapid.IntRange(8, 76).Draw(r, "width")) {
			folded = append(folded, string(line))
		}
		config, err := DecodeLoosely(fmt.Appendf(nil, `
current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, namespace: %[1]s}}]
users: [{name: a, user: {token: %[1]s, exec: {command: a, args: [%[1]s], env: [{name: A, value: true}]}}}]
clusters:
- {name: broken, cluster: {certificate-authority-data: "REDACTED!"}}
- name: %[1]s
  cluster:
    insecure-skip-tls-verify: %[2]s
    certificate-authority-data: >
      %[3]s
`, name, flag, strings.Join(folded, "\n      ")))
		if err != nil {
			r.Fatal(err)
		}
		context := config.Contexts[config.CurrentContext]
		user := config.AuthInfos["a"]
		cluster := config.Clusters[context.Cluster]
		if context.Namespace != name || user.Token != name || user.Exec.Args[0] != name || user.Exec.Env[0].Value != "true" {
			r.Errorf("got %+v and %+v", context, user)
		}
		wantInsecure := !strings.Contains(strings.ToLower(flag), "false")
		if !slices.Equal(cluster.CertificateAuthorityData, ca) || cluster.InsecureSkipTLSVerify != wantInsecure {
			r.Errorf("got %+v", cluster)
		}
		if EntryError(cluster.Extensions) != nil || EntryError(config.Clusters["broken"].Extensions) == nil {
			r.Error("the wrong entry is marked as broken")
		}
	})
}
