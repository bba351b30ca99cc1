package cluster

import "k8s.io/apimachinery/pkg/runtime/schema"

// ignoresDryRun holds the kinds for which OpenShift carries out a request that was meant as a dry run.
// For an ImageStreamTag it does so up to 4.15, and in the early releases of 4.16 to 4.19. An ImageTag is a view of the same data.
var ignoresDryRun = map[schema.GroupKind]bool{
	{Group: "project.openshift.io", Kind: "ProjectRequest"}:   true,
	{Group: "image.openshift.io", Kind: "ImageStreamImport"}:  true,
	{Group: "image.openshift.io", Kind: "ImageStreamMapping"}: true,
	{Group: "image.openshift.io", Kind: "ImageSignature"}:     true,
	{Group: "image.openshift.io", Kind: "ImageStreamTag"}:     true,
	{Group: "image.openshift.io", Kind: "ImageTag"}:           true,
	{Group: "user.openshift.io", Kind: "UserIdentityMapping"}: true,
}

// SupportsDryRun reports whether a dry run of this kind is sure to change nothing.
func SupportsDryRun(kind schema.GroupKind) bool { return !ignoresDryRun[kind] }
