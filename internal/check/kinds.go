package check

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// namespacedKinds lists the namespaced kinds of Kubernetes and OpenShift, each with its short names.
var namespacedKinds = []string{
	"ConfigMap cm", "ControllerRevision", "CronJob cj", "CSIStorageCapacity", "DaemonSet ds", "Deployment deploy", "Endpoints ep",
	"EndpointSlice", "Event ev", "HorizontalPodAutoscaler hpa", "Ingress ing", "Job", "Lease", "LimitRange limits", "NetworkPolicy netpol",
	"PersistentVolumeClaim pvc", "Pod po", "PodDisruptionBudget pdb", "PodTemplate", "ReplicaSet rs", "ReplicationController rc",
	"ResourceClaim", "ResourceClaimTemplate", "ResourceQuota quota", "Role", "RoleBinding", "Secret", "Service svc", "ServiceAccount sa",
	"StatefulSet sts",

	"Build", "BuildConfig bc", "DeploymentConfig dc", "ImageStream is", "ImageStreamTag istag", "Route", "Template", "TemplateInstance",
}

// clusterKinds lists the cluster-scoped kinds of Kubernetes and OpenShift, each with its short names.
var clusterKinds = []string{
	"APIService", "CertificateSigningRequest csr", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle", "CSIDriver", "CSINode",
	"CustomResourceDefinition crd crds", "DeviceClass", "FlowSchema", "IngressClass", "IPAddress ip", "MutatingAdmissionPolicy",
	"MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace ns", "Node no", "PersistentVolume pv",
	"PodSecurityPolicy psp", "PriorityClass pc", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR",
	"StorageClass sc", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	"VolumeAttachment", "VolumeAttributesClass vac",

	"ClusterResourceQuota", "Group", "Identity", "Image", "ImageSignature", "OAuthClient", "Project",
	"SecurityContextConstraints scc", "User",
}

// isNamespaced reports whether a kind is namespaced. That is unknown for a custom kind, since only its CRD gives its scope.
func isNamespaced(apiVersion, kind *yaml.Node) truth {
	group := schema.FromAPIVersionAndKind(textOf(apiVersion), "").Group
	switch {
	case !cluster.IsBuiltIn(group) && !slices.Contains(openShiftGroups, group):
		return unknown
	case listsKind(namespacedKinds, textOf(kind)):
		return yes
	case listsKind(clusterKinds, textOf(kind)):
		return no
	}
	return unknown
}

// openShiftGroups are the API groups of the OpenShift kinds above.
// They omit config.openshift.io, whose Build and Ingress are different, cluster-scoped kinds.
var openShiftGroups = []string{
	"apps.openshift.io", "authorization.openshift.io", "build.openshift.io", "image.openshift.io", "oauth.openshift.io",
	"project.openshift.io", "quota.openshift.io", "route.openshift.io", "security.openshift.io", "template.openshift.io",
	"user.openshift.io",
}

// listsKind reports whether a table has the kind under its name, its plural or a short name, in any case.
func listsKind(table []string, spelling string) bool {
	return slices.ContainsFunc(table, func(id string) bool {
		names := strings.Fields(strings.ToLower(id))
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: names[0]})
		return slices.Contains(append(names, plural.Resource), strings.ToLower(spelling))
	})
}
