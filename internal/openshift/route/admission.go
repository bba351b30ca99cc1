package route

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ready"
)

// Admission is met once every router that has seen the Route has admitted it.
func Admission(route *unstructured.Unstructured) ready.State {
	routers, _, _ := unstructured.NestedSlice(route.Object, "status", "ingress")
	if len(routers) == 0 {
		return ready.State{Phase: ready.Pending, Summary: "no router has admitted it"}
	}
	for _, entry := range routers {
		router, _ := entry.(map[string]any)
		if verdict := admitted(router); verdict["status"] != "True" {
			reason, _ := verdict["reason"].(string)
			summary := fmt.Sprintf("the router %v has not admitted it: %s", router["routerName"], reason)
			return ready.State{Phase: ready.Pending, Summary: strings.TrimSuffix(summary, ": ")}
		}
	}
	return ready.State{Phase: ready.Met, Summary: "admitted"}
}

func admitted(router map[string]any) map[string]any {
	conditions, _ := router["conditions"].([]any)
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == "Admitted" {
			return condition
		}
	}
	return nil
}
