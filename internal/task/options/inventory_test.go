package options

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
	"kubeplay/internal/task"
)

func TestApplyInventory(t *testing.T) {
	type (
		args   = map[string]any
		access = cluster.Options
	)
	const (
		context    = `{"context": {"value": "east"}}`
		kubeconfig = `{"kubeconfig": {"value": "/east"}}`
		broken     = `{"kubeconfig": {"error": "no kubeconfig"}, "context": {"error": "no context"}}`
	)
	spec := ansible.Spec{"host": {}, "api_key": {}, "kubeconfig": {}, "context": {Aliases: []string{"kube_context"}}}
	for name, c := range map[string]struct {
		inventory string
		args      args
		// bound holds the task's options with their fallbacks from the environment.
		bound, want access
		wantError   string
	}{
		"without variables the environment applies": {
			inventory: `{}`, bound: access{Host: "h", APIKey: "k", LikeKubectl: true},
			want: access{Host: "h", APIKey: "k", LikeKubectl: true},
		},
		"the environment's server and credentials are dropped": {
			inventory: context,
			bound: access{
				Host: "h", APIKey: "k", Username: "u", Password: "p", ClientCert: "c", ClientKey: "k", CACert: "ca", TLSServerName: "n",
				ValidateCerts: new(false), Context: "other", Proxy: "proxy", ImpersonateUser: "reader", LikeKubectl: true,
			},
			want: access{Context: "east", Proxy: "proxy", ImpersonateUser: "reader"},
		},
		"the task's token stays": {
			inventory: context, args: args{"api_key": "k"}, bound: access{Host: "h", APIKey: "k"},
			want: access{Context: "east", APIKey: "k"},
		},
		"the task's host with a token needs no variable": {
			inventory: broken, args: args{"host": "h"}, bound: access{Host: "h", APIKey: "k"}, want: access{Host: "h", APIKey: "k"},
		},
		"the task's host alone gets the context's user": {
			inventory: context, args: args{"host": "h"}, bound: access{Host: "h", LikeKubectl: true},
			want: access{Host: "h", Context: "east"},
		},
		"the task's context is looked for in the host's kubeconfig": {
			inventory: kubeconfig, args: args{"kube_context": "own"}, bound: access{Context: "own", KubeconfigPaths: []string{"/other"}},
			want: access{Context: "own", KubeconfigPaths: []string{"/east"}},
		},
		"the environment's context is only checked": {
			inventory: kubeconfig, bound: access{Context: "other"},
			want: access{IgnoredContext: "other", KubeconfigPaths: []string{"/east"}},
		},
		"a null option is not given": {inventory: context, args: args{"context": nil}, want: access{Context: "east"}},
		"an empty context option":    {inventory: kubeconfig, args: args{"kube_context": ""}, wantError: "context is empty, and"},
		"an empty kubeconfig option": {inventory: context, args: args{"kubeconfig": ""}, wantError: "kubeconfig is empty, and"},
		"a null context":             {inventory: `{"context": {"value": null}}`, wantError: "kubeplay_context is empty"},
		"a number":                   {inventory: `{"context": {"value": 1.10}}`, wantError: "kubeplay_context must be a string"},
		"a null kubeconfig":          {inventory: `{"kubeconfig": {"value": null}}`, wantError: "kubeplay_kubeconfig is empty"},
		"an empty mapping":           {inventory: `{"kubeconfig": {"value": {}}}`, wantError: "kubeplay_kubeconfig is empty"},
		"an empty item":              {inventory: `{"kubeconfig": {"value": ["/a", ""]}}`, wantError: "An item of kubeplay_kubeconfig"},
		"a kubeconfig's text":        {inventory: `{"kubeconfig": {"value": "a: b\nc: d"}}`, wantError: "add the from_yaml filter"},
		"an error from Ansible":      {inventory: broken, wantError: "no kubeconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			running := &task.Task{Request: task.Request{Args: c.args}}
			checkError(t, json.Unmarshal([]byte(c.inventory), &running.Inventory), "")
			running.PrepareInventory(spec, ansible.Rules{})
			_, err := applyInventory(t.Context(), running, &c.bound, &running.Mask)
			checkError(t, err, c.wantError)
			if diff := cmp.Diff(c.want, c.bound); err == nil && diff != "" {
				t.Error(diff)
			}
		})
	}
}
