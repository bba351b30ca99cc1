// Package helm holds the modules for Helm releases, charts, repositories and plugins.
package helm

import "kubeplay/internal/task"

// Modules lists the modules of this package.
var Modules = []task.Module{
	helmModule,
	helmInfoModule,
	helmPluginModule,
	helmPluginInfoModule,
	helmPullModule,
	helmRegistryAuthModule,
	helmRepositoryModule,
	helmRollbackModule,
	helmTemplateModule,
}
