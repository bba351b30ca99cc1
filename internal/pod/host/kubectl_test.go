package host

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kubeplay/internal/cluster"
)

func TestApplyKubectlFlagsOverridesOnlyGivenOptions(t *testing.T) {
	access := cluster.Options{Host: "old", Context: "kept", KubeconfigInline: map[string]any{"a": 1}}
	namespace := "old"
	words := "-s https://new -nnew --as=me --as-group a --as-group=b,c --as-uid 7 --cluster c --user u --kubeconfig k " +
		"--insecure-skip-tls-verify --request-timeout 5 --tls-server-name n --token t"
	if err := ApplyKubectlFlags(t.Context(), strings.Fields(words), &access, &namespace); err != nil {
		t.Fatal(err)
	}
	want := cluster.Options{
		Host: "https://new", Context: "kept", ImpersonateUser: "me", ImpersonateGroups: []string{"a", "b,c"}, ImpersonateUID: "7",
		ClusterName: "c", UserName: "u", KubeconfigPaths: []string{"k"}, ValidateCerts: new(bool), RequestTimeout: 5 * time.Second,
		TLSServerName: "n", APIKey: "t",
	}
	if diff := cmp.Diff(want, access); diff != "" || namespace != "new" {
		t.Errorf("namespace %s, and (-want +got):\n%s", namespace, diff)
	}
}

func TestApplyKubectlFlagsRejectsOtherFlags(t *testing.T) {
	for words, want := range map[string]string{
		"--tty": "--tty is not", "-it": "-i is not", "--help": "--help is not", "--as": "--as needs a value", "exec": "neither a flag",
		"--request-timeout=-1s": "must be a time",
	} {
		err := ApplyKubectlFlags(t.Context(), strings.Fields(words), &cluster.Options{}, new(string))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", words, err)
		}
	}
}

func TestApplyKubectlFlagsErrorsQuoteNoValue(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"SECRET", "--token", "--token=SECRET", "--tokn=SECRET", "---token=SECRET", "-token=SECRET", "--token SECRET", "--", "-xSECRET",
		"--insecure-skip-tls-verify=SECRET", "--request-timeout=SECRET", "--=SECRET", "-s",
	})
	rapid.Check(t, func(r *rapid.T) {
		err := ApplyKubectlFlags(t.Context(), rapid.SliceOfN(word, 1, 4).Draw(r, "words"), &cluster.Options{}, new(string))
		if err != nil && strings.Contains(err.Error(), "SECRET") {
			r.Fatal(err)
		}
	})
}
