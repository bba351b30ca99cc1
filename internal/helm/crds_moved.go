package helm

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
)

// checkNoCRDMoved rejects an upgrade that would delete a CRD only because the chart has moved it from its templates to its
// crds directory. Helm takes such a CRD for dropped, and deletes it with all its objects.
func (s *Session) checkNoCRDMoved(ctx context.Context, plan Plan, next *Release) error {
	if len(plan.chart.CRDObjects()) == 0 {
		return nil
	}
	current, err := s.upgradeBase(plan.Last)
	if err != nil || !strings.Contains(current.Manifest, crdResource.Kind) {
		return err
	}
	crds, _, _ := readCRDDirectories(plan.chart) // warnOfStaleCRDs reports a file that cannot be read.
	for _, crd := range crds {
		if !hasCRD(current, crd.name()) || hasCRD(next, crd.name()) {
			continue
		}
		// Helm deletes no object that it cannot read.
		if live := s.readCRD(ctx, crd.name()).object; live != nil {
			if err := checkKeptAfterMove(live); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKeptAfterMove returns an error unless a CRD that has left the release's templates is marked to outlive that.
func checkKeptAfterMove(live Object) error {
	if live.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy {
		return nil
	}
	return fmt.Errorf("the CRD %s has moved from the chart's templates to its crds directory, so the upgrade would delete it "+
		"with all its objects. First annotate it with %s: %s", live.GetName(), kube.ResourcePolicyAnno, kube.KeepPolicy)
}
