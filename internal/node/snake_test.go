package node

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestSnakeCase(t *testing.T) {
	node, err := SnakeCase(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Unix(60, 0), Labels: map[string]string{"myLabel": "a"}},
		Spec:       corev1.NodeSpec{PodCIDR: "10.0.0.0/24", Taints: []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectNoSchedule}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		path []string
		want any
	}{
		"the API version": {[]string{"api_version"}, "v1"},
		"an acronym":      {[]string{"spec", "pod_cidr"}, "10.0.0.0/24"},
		"an unset field":  {[]string{"spec", "provider_id"}, nil},
		"a label's key":   {[]string{"metadata", "labels", "myLabel"}, "a"},
		"a time":          {[]string{"metadata", "creation_timestamp"}, "1970-01-01T00:01:00+00:00"},
		"a list of structs": {
			[]string{"spec", "taints"}, []any{map[string]any{"key": "a", "value": nil, "effect": "NoSchedule", "time_added": nil}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, found, _ := unstructured.NestedFieldNoCopy(node, c.path...); !found || !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %v, found: %t", got, found)
			}
		})
	}
}
