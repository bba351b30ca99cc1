package route

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/ready"
)

// Admission is met once a router has admitted the Route, and so serves it.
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
		if verdict := admitted(router); verdict["status"] != "True" {
			rejection := fmt.Sprintf("the router %v has not admitted it: %s", router["routerName"], nested.Text(verdict, "reason"))
			rejections = append(rejections, strings.TrimSuffix(rejection, ": "))
		}
	}
	return rejections
}

func admitted(router map[string]any) map[string]any {
	for _, condition := range nested.Maps(router, "conditions") {
		if condition["type"] == "Admitted" {
			return condition
		}
	}
	return nil
}
