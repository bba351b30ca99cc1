package sops

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestCheckObject(t *testing.T) {
	const value = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"
	file := "password: " + value + "\nsops:\n  mac: " + value + "\n"
	placeholders := strings.NewReplacer(
		"VALUE", fmt.Sprintf("%q", value), "FILE", fmt.Sprintf("%q", file), "BASE64", base64.StdEncoding.EncodeToString([]byte(file)))
	for name, c := range map[string]struct{ manifest, rejected string }{
		"a plain Secret":            {"{kind: Secret, stringData: {a: 'ENC[not really]'}}", ""},
		"a Secret's value":          {"{kind: Secret, stringData: {a: VALUE}}", "stringData.a"},
		"a generated Secret":        {"{kind: Secret, data: {a: BASE64}}", "data.a"},
		"a whole manifest":          {"{kind: VALUE}", "kind"},
		"an item of a list":         {"{kind: Pod, spec: {containers: [{}, {image: VALUE}]}}", "spec.containers[1].image"},
		"a custom resource":         {"{kind: HelmRelease, sops: {mac: VALUE}}", "the manifest"},
		"a kind for SOPS":           {"{kind: SopsSecret, spec: {a: VALUE}, sops: {mac: VALUE}}", ""},
		"a file that a pod unlocks": {"{kind: ConfigMap, data: {a: FILE}}", ""},
		"a value in a ConfigMap":    {"{kind: ConfigMap, data: {a: VALUE}}", "data.a"},
	} {
		t.Run(name, func(t *testing.T) {
			object := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(placeholders.Replace(c.manifest)), &object.Object); err != nil {
				t.Fatal(err)
			}
			err := CheckObject(object)
			if (err != nil) != (c.rejected != "") || err != nil && !strings.HasPrefix(err.Error(), c.rejected+" is encrypted") {
				t.Errorf("got %v, want %q rejected", err, c.rejected)
			}
		})
	}
}
