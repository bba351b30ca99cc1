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

// installCRDs creates what the crds folders hold, and leaves alone what exists. The SDK's server-side apply would
// overwrite it.
func (s *Session) installCRDs(chart *chartv2.Chart) error {
	var created kube.ResourceList
	for _, file := range chart.CRDObjects() {
		crds, err := s.kube.Build(bytes.NewReader(file.File.Data), false)
		for i := 0; err == nil && i < len(crds); i++ {
			err = create(crds[i])
			if err == nil {
				created.Append(crds[i])
			} else if apierrors.IsAlreadyExists(err) {
				err = nil
			}
		}
		if err != nil {
			return fmt.Errorf("failed to install CRD %s: %w", file.Name, err)
		}
	}
	if len(created) == 0 {
		return nil
	}
	defer s.access.mapper.Reset()
	return s.kube.awaitReady(created, crdTimeout, false)
}

// createNamespace leaves alone a namespace that exists. The SDK's server-side apply would strip its labels
// (helm/helm#32587).
func (s *Session) createNamespace(ctx context.Context) error {
	client, err := s.kube.Factory.KubernetesClientSet()
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace, Labels: map[string]string{"name": s.namespace}}}
	_, err = client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{FieldManager: kube.ManagedFieldsManager})
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err == nil {
		s.kube.createdNamespace = s.namespace
	}
	return err
}
