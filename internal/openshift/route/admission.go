package route

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/ready"
)

// Admission is the readiness rule for a Route. It is met once any router has admitted the Route, and so serves it.
func Admission(route *unstructured.Unstructured) ready.State {
	rejections := Rejections(route.Object)
	switch routers := nested.Maps(route.Object, "status", "ingress"); {
	case len(routers) == 0:
		return ready.State{Phase: ready.Pending, Summary: "no router has admitted it"}
	case len(rejections) == len(routers):
		return ready.State{Phase: ready.Pending, Summary: strings.Join(rejections, "; ")}
	}
	return ready.State{Phase: ready.Met, Summary: "admitted"}
}

// Rejections describes each router that has seen the Route and has not admitted it.
func Rejections(route map[string]any) (rejections []string) {
	for _, router := range nested.Maps(route, "status", "ingress") {
		if condition := admittedCondition(router); condition["status"] != "True" {
			rejection := fmt.Sprintf("the router %v has not admitted it: %s", router["routerName"], nested.Text(condition, "reason"))
			rejections = append(rejections, strings.TrimSuffix(rejection, ": "))
		}
	}
	return rejections
}

// admittedCondition returns the Admitted condition of an entry of status.ingress, or nil.
func admittedCondition(router map[string]any) map[string]any {
	for _, condition := range nested.Maps(router, "conditions") {
		if condition["type"] == "Admitted" {
			return condition
		}
	}
	return nil
}
