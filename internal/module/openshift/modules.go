// Package openshift holds the modules for OpenShift.
package openshift

import "kubeplay/internal/task"

// Modules lists the modules of this package.
var Modules = []task.Module{
	groupsSyncModule,
	migrateTemplateInstancesModule,
	pruneAuthModule,
	pruneBuildsModule,
	pruneDeploymentsModule,
	pruneImagesModule,
	openShiftAuthModule,
	k8sAuthModule,
	openShiftBuildModule,
	importImageModule,
	processModule,
	openShiftRegistryInfoModule,
	routeModule,
}
