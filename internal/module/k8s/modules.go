// Package k8s holds the modules that read and write Kubernetes objects, and the one that edits a kubeconfig.
package k8s

import "kubeplay/internal/task"

// Modules lists the modules of this package.
var Modules = []task.Module{
	k8sModule,
	okdK8sModule,
	k8sClusterInfoModule,
	k8sConfigModule,
	k8sDrainModule,
	k8sInfoModule,
	k8sJobModule,
	k8sJSONPatchModule,
	k8sRollbackModule,
	k8sRolloutModule,
	k8sScaleModule,
	k8sServiceModule,
	k8sTaintModule,
	k8sTokenModule,
	kubeconfigModule,
}
