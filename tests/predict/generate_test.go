//go:build integration

package predict

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
)

type mapping = map[string]any

// setName is the name of the generated prune set, and of its parent.
const setName = "site"

// chartFiles is a chart whose values turn one object on and off, and change another.
var chartFiles = map[string]string{
	"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}\n",
	"templates/objects.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: chart}, data: {v: "{{ .Values.v }}"}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: chart}}
{{- if .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: chart-extra}}
{{- end }}
`,
}

// generator writes plays whose tasks depend on each other. Each play from one generator is another version of the same
// environment, so that it updates and deletes what the last one created.
type generator struct {
	*rand.Rand
	// namespace starts the name of the CRD's group, and does not exist at first.
	namespace, chart string
	// churn adds tasks that undo the work of others, so that a play changes something on every run.
	churn bool
	tasks []mapping
}

// play returns a new playbook.
func (g *generator) play() string {
	g.tasks = nil
	if g.IntN(2) == 0 {
		g.release()
	}
	g.k8s(mapping{"kind": "Namespace", "name": g.namespace})
	g.k8s(mapping{"definition": g.crd()})
	steps := []func(){g.pruneSet, g.config}
	for _, kind := range []string{"ConfigMap", "Secret", "Service", "Deployment", "Backup"} {
		steps = append(steps, func() { g.object(kind) })
	}
	if g.tasks[0]["kubernetes.core.helm"] == nil {
		steps = append(steps, g.release)
	}
	g.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step()
	}
	g.inventory()
	text, _ := json.MarshalIndent([]mapping{{"hosts": "localhost", "gather_facts": false, "tasks": g.tasks}}, "", " ")
	return string(text)
}

func (g *generator) task(module string, args mapping) {
	g.tasks = append(g.tasks, mapping{"name": fmt.Sprint("task ", len(g.tasks)), module: args})
}

func (g *generator) k8s(args mapping) { g.task("kubernetes.core.k8s", args) }

func (g *generator) crd() mapping {
	fields := mapping{"v": mapping{"type": "integer"}, "mode": mapping{"type": "string", "default": "a"}}
	spec := mapping{"type": "object", "properties": fields}
	schema := mapping{"openAPIV3Schema": mapping{"type": "object", "properties": mapping{"spec": spec}}}
	return mapping{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   mapping{"name": "backups." + g.namespace + ".test"},
		"spec": mapping{
			"group":    g.namespace + ".test",
			"scope":    "Namespaced",
			"names":    mapping{"kind": "Backup", "plural": "backups"},
			"versions": []mapping{{"name": "v1", "served": true, "storage": true, "schema": schema}},
		},
	}
}

// identity returns the options that name the one object of a kind.
func (g *generator) identity(kind string, more mapping) mapping {
	versions := map[string]string{"Deployment": "apps/v1", "Backup": g.namespace + ".test/v1"}
	options := mapping{"api_version": "v1", "kind": kind, "name": "web", "namespace": g.namespace}
	if versions[kind] != "" {
		options["api_version"] = versions[kind]
	}
	maps.Copy(options, more)
	return options
}

// content returns one of two versions of an object. The Deployment is paused, so no controller changes it.
func (g *generator) content(kind string) mapping {
	v := g.IntN(2)
	labels := mapping{"app": "web"}
	pod := mapping{"containers": []mapping{{"name": "web", "image": fmt.Sprint("registry.test/busybox:", v)}}}
	template := mapping{"metadata": mapping{"labels": labels}, "spec": pod}
	return map[string]mapping{
		"ConfigMap":  {"data": mapping{"v": fmt.Sprint(v)}},
		"Secret":     {"stringData": mapping{"v": fmt.Sprint("word-", v)}},
		"Service":    {"spec": mapping{"ports": []mapping{{"name": "http", "port": 80, "targetPort": 8080 + v}}}},
		"Deployment": {"spec": mapping{"paused": true, "selector": mapping{"matchLabels": labels}, "template": template}},
		"Backup":     {"spec": mapping{"v": v}},
	}[kind]
}

// write adds a task that writes an object with one of the strategies.
func (g *generator) write(kind string) {
	serverSide := mapping{"field_manager": "ci", "force_conflicts": true}
	strategies := []mapping{{}, {"apply": true}, {"apply": true, "server_side_apply": serverSide}}
	if g.churn {
		strategies = append(strategies, mapping{"force": true})
	}
	options := g.identity(kind, strategies[g.IntN(len(strategies))])
	options["definition"] = g.content(kind)
	g.k8s(options)
}

// object adds the tasks for the one object of a kind: its deletion, or its write and some edits.
func (g *generator) object(kind string) {
	if g.IntN(5) == 0 {
		g.k8s(g.identity(kind, mapping{"state": "absent"}))
		return
	}
	g.write(kind)
	switch g.IntN(4) {
	case 0:
		label := mapping{"metadata": mapping{"labels": mapping{"tier": fmt.Sprint("t", g.IntN(2))}}}
		g.k8s(g.identity(kind, mapping{"state": "patched", "definition": label}))
	case 1:
		patch := []mapping{{"op": "add", "path": "/metadata/labels", "value": mapping{"tier": "json"}}}
		g.task("kubernetes.core.k8s_json_patch", g.identity(kind, mapping{"patch": patch}))
	}
	if kind == "Deployment" && g.IntN(2) == 0 {
		g.task("kubernetes.core.k8s_scale", g.identity(kind, mapping{"replicas": g.IntN(3), "wait": false}))
	}
	if !g.churn {
		return
	}
	if g.IntN(3) == 0 {
		g.k8s(g.identity(kind, mapping{"state": "absent"}))
	}
	if g.IntN(2) == 0 {
		g.write(kind)
	}
}

// pruneSet adds a task that applies some of a set's members, and with churn a second one.
func (g *generator) pruneSet() {
	for first := true; first || g.churn && g.IntN(2) == 0; first = false {
		members := []mapping{{"kind": "ConfigMap", "metadata": mapping{"name": "member"}}}
		for i := range 3 {
			if g.IntN(2) == 0 {
				data := mapping{"v": fmt.Sprint(g.IntN(2))}
				members = append(members, mapping{"kind": "ConfigMap", "metadata": mapping{"name": fmt.Sprint("member-", i)}, "data": data})
			}
		}
		g.k8s(mapping{"namespace": g.namespace, "definition": members, "apply": true, "prune": mapping{"set": setName}})
	}
}

func (g *generator) config() {
	literals := mapping{"v": fmt.Sprint(g.IntN(2))}
	g.task("kubeplay.core.k8s_config", mapping{"name": "settings", "namespace": g.namespace, "literals": literals})
}

// release adds a task that installs or upgrades the chart, and with churn one that upgrades or uninstalls it.
func (g *generator) release() {
	deploy := func() {
		g.task("kubernetes.core.helm", mapping{
			"name": "app", "namespace": g.namespace, "create_namespace": true, "chart_ref": g.chart,
			"values": mapping{"v": g.IntN(2), "extra": g.IntN(2) == 0},
		})
	}
	deploy()
	switch {
	case !g.churn:
	case g.IntN(2) == 0:
		deploy()
	default:
		g.task("kubernetes.core.helm", mapping{"name": "app", "namespace": g.namespace, "state": "absent"})
	}
}

// inventory adds tasks that read what all others have written, and store it. It changes exactly when that does.
func (g *generator) inventory() {
	g.task("kubernetes.core.k8s_info", mapping{"kind": "ConfigMap", "namespace": g.namespace,
		"field_selectors": []string{"metadata.name!=inventory", "metadata.name!=kube-root-ca.crt"}})
	g.tasks[len(g.tasks)-1]["register"] = "found"
	backups := fmt.Sprintf("query('kubernetes.core.k8s', api_version='%[1]s.test/v1', kind='Backup', namespace='%[1]s')", g.namespace)
	g.k8s(mapping{"kind": "ConfigMap", "name": "inventory", "namespace": g.namespace, "definition": mapping{"data": mapping{
		"configs": "are {{ found.resources | map(attribute='data', default='empty') | join(' ') }}",
		"backups": "are {{ " + backups + " | map(attribute='spec') | map('dictsort') | join(' ') }}",
	}}})
}
