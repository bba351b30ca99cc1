package helm

import (
	"bytes"
	"context"
	"fmt"
	"time"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const crdTimeout = time.Minute

// installCRDs creates the CRDs in the crds directories of the chart and its subcharts, and waits until they are
// established. It leaves an existing CRD alone, which the SDK's server-side apply would overwrite.
func (s *Session) installCRDs(chart *chartv2.Chart) error {
	var created kube.ResourceList
	for _, file := range chart.CRDObjects() {
		crds, err := s.createMissing(file.File.Data)
		if err != nil {
			return fmt.Errorf("failed to install CRD %s: %w", file.Name, err)
		}
		created = append(created, crds...)
	}
	if len(created) == 0 {
		return nil
	}
	defer s.getter.mapper.Reset()
	return s.kube.awaitReady(created, crdTimeout, false)
}

// createMissing creates those objects of a manifest that do not exist yet, and returns them.
func (s *Session) createMissing(manifest []byte) (kube.ResourceList, error) {
	resources, err := s.kube.Build(bytes.NewReader(manifest), false)
	if err != nil {
		return nil, err
	}
	var created kube.ResourceList
	for _, info := range resources {
		err := create(info)
		if apierrors.IsAlreadyExists(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// The transport would take a CRD for a hook if it still has Helm 2's annotation crd-install.
		s.getter.journal.record(Change{After: objectOf(info)})
		created.Append(info)
	}
	return created, nil
}

// createNamespace creates the release's namespace unless it exists. The SDK's server-side apply would strip the labels
// of an existing one (helm/helm#32587).
func (s *Session) createNamespace(ctx context.Context) error {
	client, err := s.kube.Factory.KubernetesClientSet()
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Namespaces().Create(ctx, s.newNamespace(), metav1.CreateOptions{FieldManager: kube.ManagedFieldsManager})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err == nil {
		s.kube.createdNamespace = s.namespace
	}
	return err
}

// newNamespace returns the release's namespace as Helm creates it.
func (s *Session) newNamespace() *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace, Labels: map[string]string{"name": s.namespace}},
	}
}
