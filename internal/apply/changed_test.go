package apply

import "testing"

func TestDiffers(t *testing.T) {
	owning := func(manager, field string) string {
		return "metadata: {managedFields: [{manager: " + manager + ", operation: Apply, fieldsV1: {'f:" + field + "': {}}}]}"
	}
	for name, c := range map[string]struct {
		strategy                  Strategy
		subresource               Subresource
		hasStatusSubresource      bool
		definition, before, after string
		want                      bool
	}{
		"a field":                      {before: "data: {a: x}", after: "data: {a: z}", want: true},
		"a label":                      {before: "metadata: {}", after: "metadata: {labels: {a: b}}", want: true},
		"only the version":             {before: "metadata: {resourceVersion: '1'}", after: "metadata: {resourceVersion: '2'}"},
		"a status that is not defined": {before: "status: a", after: "status: b"},
		"a status that is data":        {definition: "status: b", before: "status: a", after: "status: b", want: true},
		"a status by JSON patch":       {strategy: JSONPatch, before: "status: a", after: "status: b", want: true},
		"a controller's status":        {hasStatusSubresource: true, definition: "status: b", before: "status: a", after: "status: b"},
		"the status subresource":       {subresource: Status, before: "status: a", after: "status: b", want: true},
		"a scale of zero":              {subresource: Scale, before: "spec: {replicas: 0}", after: "spec: {}"},
		"our ownership":                {strategy: ServerSide, before: owning("us", "a"), after: owning("us", "b"), want: true},
		"another's ownership":          {strategy: ServerSide, before: owning("other", "a"), after: owning("other", "b")},
		"ownership in a merge":         {before: owning("us", "a"), after: owning("us", "b")},
	} {
		t.Run(name, func(t *testing.T) {
			a := &Applier{Strategy: c.strategy, Subresource: c.subresource, Manager: "us"}
			it := itemOf(t, c.definition)
			if c.hasStatusSubresource {
				it.Resource.Subresources = []string{"status"}
			}
			if got := a.differs(it, parse(t, c.before), parse(t, c.after)); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestRecord(t *testing.T) {
	for name, c := range map[string]struct {
		state    State
		strategy Strategy
		// before is empty if the object did not exist.
		before         string
		deleted        bool
		action, effect Action
		changed        bool
	}{
		"a create":              {action: CreateAction, effect: CreateAction, changed: true},
		"an update":             {before: "data: old", action: UpdateAction, effect: UpdateAction, changed: true},
		"no change":             {before: "data: new", action: UpdateAction, effect: UpdateAction},
		"a replace":             {strategy: Replace, before: "data: old", action: ReplaceAction, effect: UpdateAction, changed: true},
		"an apply that creates": {strategy: ClientSide, action: ApplyAction, effect: CreateAction, changed: true},
		"created already":       {state: Created, before: "data: new", action: CreateAction, effect: UpdateAction},
		"a recreate":            {before: "data: new", deleted: true, action: RecreateAction, effect: RecreateAction, changed: true},
	} {
		t.Run(name, func(t *testing.T) {
			it := itemOf(t, "data: new")
			it.deleted = c.deleted
			if c.before != "" {
				it.before = parse(t, c.before)
			}
			a := &Applier{State: c.state, Strategy: c.strategy}
			a.record(it, parse(t, "data: new"))
			if it.Action != c.action || it.Effect() != c.effect || it.Changed != c.changed {
				t.Errorf("got the action %s, the effect %s and changed=%v", it.Action, it.Effect(), it.Changed)
			}
		})
	}
}

func TestContentLeavesObjectUnmodified(t *testing.T) {
	const fields = "metadata: {name: a, resourceVersion: '1', generation: 2, managedFields: []}, spec: {}, status: {}"
	object := parse(t, fields)
	wantFields(t, Content(object), "metadata: {name: a}, spec: {}")
	wantFields(t, object.Object, fields)
}
