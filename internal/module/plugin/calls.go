// Package plugin serves the collection's plugins that are not modules: the connection, the inventory, the lookups and the filter.
package plugin

import "kubeplay/internal/task"

// Calls lists the calls that those plugins make.
var Calls = []task.Call{
	task.NewCall("connection.exec", connectionExec),
	task.NewCall("connection.put", connectionPut),
	task.NewCall("connection.fetch", connectionFetch),
	task.NewCall("connection.reset", connectionReset),
	task.NewCall("filter.k8s_config_resource_name", configResourceName),
	task.NewCall("inventory.list", listInventory),
	task.NewCall("lookup.k8s", lookUpK8s),
	task.NewCall("lookup.kustomize", lookUpKustomize),
}
