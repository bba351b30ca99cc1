package route

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/ready"
)

// Admission is met once every router that has seen the Route has admitted it.
func Admission(route *unstructured.Unstructured) ready.State {
	routers := nested.Maps(route.Object, "status", "ingress")
	if len(routers) == 0 {
		return ready.State{Phase: ready.Pending, Summary: "no router has admitted it"}
	}
	for _, router := range routers {
		if verdict := admitted(router); verdict["status"] != "True" {
			reason, _ := verdict["reason"].(string)
			summary := fmt.Sprintf("the router %v has not admitted it: %s", router["routerName"], reason)
			return ready.State{Phase: ready.Pending, Summary: strings.TrimSuffix(summary, ": ")}
		}
	}
	return ready.State{Phase: ready.Met, Summary: "admitted"}
}

func admitted(router map[string]any) map[string]any {
	for _, condition := range nested.Maps(router, "conditions") {
		if condition["type"] == "Admitted" {
			return condition
		}
	}
	return nil
}
