package route

import (
	"testing"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func TestTargetPort(t *testing.T) {
	for name, c := range map[string]struct {
		ports   string
		want    any
		wantErr string
	}{
		"named port":     {ports: "{protocol: TCP, name: http, targetPort: 8080}", want: "http"},
		"named target":   {ports: "{protocol: TCP, targetPort: web}", want: "web"},
		"first TCP port": {ports: "{protocol: UDP, name: dns}, {protocol: TCP, targetPort: 8080}", want: int64(8080)},
		"no TCP port":    {ports: "{protocol: UDP, name: dns}", wantErr: "has no TCP port"},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t, "kind: Service, metadata: {name: web, namespace: shop}, spec: {ports: ["+c.ports+"]}")
			got, err := TargetPort(t.Context(), server.Client, "shop", "web")
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if err != nil || got != c.want {
				t.Errorf("got %#v, %v; want %#v", got, err, c.want)
			}
		})
	}
}
