package apply

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestIsNoOp(t *testing.T) {
	const (
		pod       = "apiVersion: v1, kind: Pod, "
		secret    = "apiVersion: v1, kind: Secret, "
		budget    = "apiVersion: policy/v1, kind: PodDisruptionBudget, "
		custom    = "apiVersion: example.com/v1, kind: Lamp, "
		two       = pod + "spec: {containers: [{name: a, image: a, args: [x, z], resources: {limits: {cpu: 500m}}}, {name: b}]}"
		strategic = types.StrategicMergePatchType
		merge     = types.MergePatchType
	)
	for name, c := range map[string]struct {
		live, patch string
		patchType   types.PatchType
		want        bool
	}{
		"one of two containers":      {two, "spec: {containers: [{name: a, image: a}]}", strategic, true},
		"the same as a JSON merge":   {two, "spec: {containers: [{name: a, image: a}]}", merge, false},
		"another order":              {two, "spec: {containers: [{name: b}, {name: a}]}", strategic, false},
		"part of an atomic list":     {two, "spec: {containers: [{name: a, args: [x]}]}", strategic, false},
		"a quantity's spelling":      {two, "spec: {containers: [{name: a, resources: {limits: {cpu: 0.5}}}]}", strategic, true},
		"another quantity":           {two, "spec: {containers: [{name: a, resources: {limits: {cpu: 0.6}}}]}", strategic, false},
		"a text like a quantity":     {pod + "spec: {hostname: 500m}", "spec: {hostname: '0.5'}", strategic, false},
		"a null of a live field":     {two, "spec: {containers: [{name: a, image: null}]}", strategic, false},
		"a null of an absent field":  {two, "spec: {hostname: null}", strategic, true},
		"a delete of a live item":    {two, "spec: {containers: [{name: b, $patch: delete}]}", strategic, false},
		"a replace of the list":      {two, "spec: {containers: [{name: b}, {$patch: replace}]}", strategic, false},
		"retainKeys that drops":      {two, "spec: {containers: [{name: a, $retainKeys: [name]}]}", strategic, false},
		"an unknown field":           {two, "spec: {typo: false}", strategic, false},
		"a malformed list":           {two, "spec: {containers: [[]]}", strategic, false},
		"a mapping that is replaced": {budget + "spec: {selector: {a: a, b: b}}", "spec: {selector: {a: a}}", strategic, false},
		"stringData":                 {secret + "data: {a: YQ==, b: Yg==}", "stringData: {a: a}", strategic, true},
		"other stringData":           {secret + "data: {a: YQ==}", "stringData: {a: b}", strategic, false},
		"stringData and no data":     {secret + "data: {a: YQ==, b: Yg==}", "data: null, stringData: {a: a}", strategic, false},
		"data that is overridden":    {secret + "data: {a: YQ==}", "data: {a: '?'}, stringData: {a: a}", strategic, false},
		"an old resourceVersion":     {pod + "metadata: {resourceVersion: '2'}", "metadata: {resourceVersion: '1'}", strategic, false},
		"another uid":                {pod + "metadata: {uid: a}", "metadata: {uid: b}", strategic, false},
		"a null creationTimestamp":   {pod + "metadata: {creationTimestamp: x}", "metadata: {creationTimestamp: null}", strategic, true},
		"a terminating object":       {pod + "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}", "kind: Pod", strategic, false},
		"part of a custom object":    {custom + "spec: {a: 1, b: 2}", "spec: {a: 1}", strategic, true},
		"part of a custom list":      {custom + "spec: {a: [{name: a, b: 2}]}", "spec: {a: [{name: a}]}", strategic, false},
		"a custom null":              {custom + "spec: {a: null}", "spec: {a: null}", merge, false},
		"a custom status":            {custom + "status: a", "status: b", merge, false},
	} {
		t.Run(name, func(t *testing.T) {
			it := itemOf(t, c.live)
			it.Live = parse(t, c.live)
			it.Resource.Verbs = []string{"patch"}
			patch, _ := json.Marshal(parse(t, c.patch).Object)
			if got := (&Applier{}).isNoOp(it, c.patchType, patch); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestIsAppliedAlready(t *testing.T) {
	const (
		portA = `'k:{"port":1,"protocol":"TCP"}': {.: {}, f:port: {}}`
		portB = `'k:{"port":2,"protocol":"TCP"}': {.: {}, f:port: {}}`
		ports = "ports: [{port: 1, protocol: TCP}, {port: 2, protocol: TCP}]"
	)
	// Each field holds the content of spec.
	for name, c := range map[string]struct {
		live, own, others, given string
		want                     bool
	}{
		"the same fields":          {live: "a: 1, b: 2", own: "f:a: {}", given: "a: 1", want: true},
		"another value":            {live: "a: 1", own: "f:a: {}", given: "a: 2"},
		"a field was dropped":      {live: "a: 1, b: 2", own: "f:a: {}, f:b: {}", given: "a: 1"},
		"a field is not yet owned": {live: "a: 1, b: 2", own: "f:a: {}", given: "a: 1, b: 2"},
		"one of two items":         {live: ports, own: "f:ports: {" + portA + "}", given: "ports: [{port: 1}]", want: true},
		"an item was dropped":      {live: ports, own: "f:ports: {" + portA + ", " + portB + "}", given: "ports: [{port: 1}]"},
		"another order":            {live: ports, own: "f:ports: {" + portA + ", " + portB + "}", given: "ports: [{port: 2}, {port: 1}]"},
		"an atomic mapping":        {live: "selector: {a: a}", own: "f:selector: {}", given: "selector: {a: a}", want: true},
		"part of one":              {live: "selector: {a: a, b: b}", own: "f:selector: {}", given: "selector: {a: a}"},
		"one that became atomic":   {live: "selector: {a: a, b: b}", own: "f:selector: {f:a: {}}", given: "selector: {a: a}"},
		"defaults of an empty one": {live: "config: {a: a}", own: "f:config: {}", given: "config: {a: a}"},
		"a list that others filled": {
			live: "names: [a]", own: "f:names: {}", others: `f:names: {'v:"a"': {}}`, given: "names: [a]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			entry := func(manager, fields string) string {
				return "{manager: " + manager + ", operation: Apply, apiVersion: v1, fieldsV1: {f:spec: {" + fields + "}}}"
			}
			live := parse(t, "apiVersion: v1, kind: Service, spec: {"+c.live+"}, "+
				"metadata: {managedFields: ["+entry("me", c.own)+", "+entry("other", c.others)+"]}")
			kind, _ := mergeRulesFor(live)
			if got := isAppliedAlready(kind, parse(t, "spec: {"+c.given+"}").Object, live, "me"); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
