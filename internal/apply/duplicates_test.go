package apply

import (
	"flag"
	"fmt"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

type portID struct {
	number   int64
	protocol string
}

func serviceWith(ports map[portID]int64) map[string]any {
	list := []any{}
	for _, number := range []int64{53, 80} {
		for _, protocol := range []string{"TCP", "UDP", "SCTP"} {
			if target, has := ports[portID{number, protocol}]; has {
				list = append(list, map[string]any{"port": number, "protocol": protocol, "targetPort": target})
			}
		}
	}
	return map[string]any{"apiVersion": "v1", "kind": "Service", "spec": map[string]any{"ports": list}}
}

func TestMergeWithDuplicatesPorts(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	ports := rapid.MapOfN(rapid.Custom(func(t *rapid.T) portID {
		return portID{
			number:   rapid.SampledFrom([]int64{53, 80}).Draw(t, "number"),
			protocol: rapid.SampledFrom([]string{"TCP", "UDP", "SCTP"}).Draw(t, "protocol"),
		}
	}), rapid.Int64Range(1, 3), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		previous := ports.Draw(t, "previous")
		desired := ports.Draw(t, "wanted")
		live := ports.Draw(t, "live")
		kind, _ := mergeRulesFor(&unstructured.Unstructured{Object: serviceWith(live)})
		patch, err := mergeWithDuplicates(serviceWith(previous), serviceWith(desired), serviceWith(live), kind)
		if err != nil {
			t.Fatal(err)
		}

		want := maps.Clone(live)
		maps.DeleteFunc(want, func(id portID, _ int64) bool { return previous[id] != 0 })
		maps.Copy(want, desired)
		if len(patch) == 0 {
			patch = serviceWith(live)
		}
		if diff := cmp.Diff(portSet(serviceWith(want)), portSet(patch)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func portSet(service map[string]any) map[string]int {
	set := map[string]int{}
	ports, _, _ := unstructured.NestedSlice(service, "spec", "ports")
	for _, port := range ports {
		set[fmt.Sprint(port)]++
	}
	return set
}

func TestThreeWayPatchUnknownField(t *testing.T) {
	object := func(entries map[string]any) map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Service", "spec": map[string]any{"newer": entries}}
	}
	live := object(map[string]any{"old": []any{"a"}, "list": []any{"a"}})
	kind, _ := mergeRulesFor(&unstructured.Unstructured{Object: live})
	patch, err := threeWayPatch(live, object(map[string]any{"list": []any{"b"}}), live, kind)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"spec": map[string]any{"newer": map[string]any{"old": nil, "list": []any{"b"}}}}
	if diff := cmp.Diff(want, patch); diff != "" {
		t.Error(diff)
	}
}

func podWith(env []any) map[string]any {
	container := map[string]any{"name": "a", "env": env}
	return map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{container}}}
}

func TestMergeWithDuplicatesEnv(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	env := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any {
		return map[string]any{
			"name":  rapid.SampledFrom([]string{"A", "B", "C"}).Draw(t, "name"),
			"value": rapid.SampledFrom([]string{"1", "2"}).Draw(t, "value"),
		}
	}), 1, 5)
	rapid.Check(t, func(t *rapid.T) {
		previous := podWith(env.Draw(t, "previous"))
		desired := podWith(env.Draw(t, "wanted"))
		kind, _ := mergeRulesFor(&unstructured.Unstructured{Object: desired})
		patch, err := mergeWithDuplicates(previous, desired, previous, kind)
		if err != nil {
			t.Fatal(err)
		}
		if len(patch) == 0 {
			patch = previous
		}
		if diff := cmp.Diff(desired["spec"], patch["spec"]); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMergeWithDuplicatesStrategicPatch(t *testing.T) {
	entry := func(name, value string) any { return map[string]any{"name": name, "value": value} }
	live := podWith([]any{entry("A", "1"), entry("A", "2"), entry("B", "1")})
	kind, _ := mergeRulesFor(&unstructured.Unstructured{Object: live})
	for name, c := range map[string]struct{ patch, want []any }{
		"a value goes to the entry that takes effect": {[]any{entry("A", "3")}, []any{entry("A", "1"), entry("A", "3"), entry("B", "1")}},
		"a delete takes all of the name":              {[]any{map[string]any{"name": "A", "$patch": "delete"}}, []any{entry("B", "1")}},
	} {
		patch, err := mergeWithDuplicates(nil, podWith(c.patch), live, kind)
		if diff := cmp.Diff(podWith(c.want)["spec"], patch["spec"]); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
