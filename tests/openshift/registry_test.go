//go:build integration && !nopods

package openshift

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testserver"
)

// No other test may use the namespace openshift, where the module looks first.
func TestRegistryInfoAgreesWithOc(t *testing.T) {
	t.Parallel()
	serve := func(handler http.Handler) string {
		server := httptest.NewTLSServer(handler)
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	e2e.Play{Env: map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}, Vars: map[string]any{
		"ns": "openshift", "oc": testenv.Executable("oc", "oc"),
		"registry": serve(testserver.StartRegistry(t, testserver.WithLogin).Handler), "other": serve(http.NotFoundHandler()),
	}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    community.okd.k8s:
      {api_version: image.openshift.io/v1, kind: ImageStream, namespace: "{{ ns }}", name: cli, force: true, subresource: status}
  tasks:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}"}
    - kubernetes.core.k8s: {api_version: image.openshift.io/v1, kind: ImageStream, namespace: "{{ ns }}", name: cli}
    - community.okd.k8s: {definition: {status: {dockerImageRepository: "registry.test:5000/openshift/cli"}}}
    - community.okd.openshift_registry_info: {check: true}
      register: private
    - community.okd.k8s: {definition: {status: {publicDockerImageRepository: "{{ other }}/openshift/cli"}}}
    - community.okd.openshift_registry_info: {check: "{{ item }}"}
      loop: [false, true]
      register: wrong
      ignore_errors: true
    - community.okd.k8s:
        definition:
          status: {dockerImageRepository: "registry.test:5000/openshift/cli", publicDockerImageRepository: "{{ registry }}/openshift/cli"}
    - community.okd.openshift_registry_info: {check: true}
      check_mode: true
      register: public
    - command: "{{ oc }} registry info --{{ item }}"
      loop: [internal, public]
      register: theirs
    - community.okd.openshift_registry_info: {impersonate_user: nobody}
      register: forbidden
      ignore_errors: true
    - kubernetes.core.k8s: {api_version: image.openshift.io/v1, kind: ImageStream, namespace: "{{ ns }}", name: cli, state: absent}
    - assert:
        that:
          - private.public_hostname is none and private.internal_hostname == 'registry.test:5000' and not private.check.reached
          - wrong.results[0] is not failed and wrong.results[0].check is undefined
          - wrong.results[1] is failed and not wrong.results[1].check.reached and '404' in wrong.results[1].msg
          - public is not changed and public.check.reached and public.public_hostname == registry
          - theirs.results | map(attribute='stdout') | list == [public.internal_hostname, public.public_hostname]
          - forbidden is failed and forbidden.reason == 'Forbidden'
`}.Pass(t)
}
