// Package pod holds the modules that reach into a pod: its commands, files, logs and ports.
package pod

import "kubeplay/internal/task"

// Modules lists the modules of this package.
var Modules = []task.Module{
	k8sCpModule,
	k8sExecModule,
	k8sLogModule,
	k8sPortForwardModule,
	k8sURIModule,
}
