package helm

import "testing"

func TestMethodFor(t *testing.T) {
	clientSide := &Release{ApplyMethod: "csa"}
	serverSide := &Release{ApplyMethod: "ssa"}
	forced := applyMethod{serverSide: true, forceConflicts: true}
	for _, test := range []struct {
		name           string
		options        Options
		overwriteDrift bool
		last           *Release
		want           applyMethod
	}{
		{name: "a new release"},
		{name: "a new release with auto", options: Options{ServerSide: "auto"}, want: applyMethod{serverSide: true}},
		{name: "a new release with force_conflicts", options: Options{ForceConflicts: true}, want: forced},
		{name: "server-side is kept", last: serverSide, want: applyMethod{serverSide: true}},
		{name: "client-side is kept", options: Options{ServerSide: "auto", ForceConflicts: true}, last: clientSide},
		{name: "to server-side", options: Options{ServerSide: "true"}, last: clientSide, want: applyMethod{serverSide: true}},
		{name: "to client-side", options: Options{ServerSide: "false"}, last: serverSide},
		{name: "force replaces", options: Options{Force: true}, last: serverSide, want: applyMethod{replace: true}},
		{name: "drift on server-side", overwriteDrift: true, last: serverSide, want: forced},
		{name: "drift on client-side", overwriteDrift: true, last: clientSide},
	} {
		t.Run(test.name, func(t *testing.T) {
			desired := Desired{Options: test.options, OverwriteDrift: test.overwriteDrift}
			if got := desired.methodFor(t.Context(), test.last); got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}
