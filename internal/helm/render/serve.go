package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"runtime/debug"
	"strings"
	"syscall"
	"text/template"
	"time"

	"github.com/fxamacker/cbor/v2"
	release3 "helm.sh/helm/v3/pkg/release"
	releaseutil3 "helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"kubeplay/internal/base/child"
)

const (
	maxStack  = 256 << 20
	notesFile = "NOTES.txt"
)

// cpuLimit bounds processor time, which unlike elapsed time does not depend on how busy the machine is. Tests shorten it.
var cpuLimit = time.Minute

// childResult is an Output or an error, as the child writes it. Its hooks are Helm 3's, which have the same JSON as Helm 4's.
type childResult struct {
	Documents    []Document
	Hooks        []*release3.Hook
	Notes, Error string
}

// Serve is the child's side of Job.Run: it reads one job from input, renders it, and writes the result to output.
// It sets limits on the whole process, which must do nothing else.
func Serve(input io.Reader, output io.Writer) error {
	child.LimitOwnMemory(child.MaxMemory)
	debug.SetMaxStack(maxStack)
	seconds := uint64(cpuLimit.Seconds())
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds}) // It fails only under a lower limit.

	var job Job
	fromParent := newDecoder(input)
	toParent := cbor.NewEncoder(os.NewFile(lookupPipe, "lookups"))
	if err := fromParent.Decode(&job); err != nil {
		return fmt.Errorf("the request cannot be read: %w", err)
	}
	rendered, err := job.render(lookupThroughParent(toParent, fromParent))
	if err != nil {
		rendered = childResult{Error: err.Error()}
	}
	return json.NewEncoder(output).Encode(rendered)
}

// lookupThroughParent returns a Lookup that asks the parent process, since the child has no cluster client.
func lookupThroughParent(toParent *cbor.Encoder, fromParent *cbor.Decoder) Lookup {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if err := toParent.Encode(lookupRequest{apiVersion, kind, namespace, name}); err != nil {
			return nil, err
		}
		var response lookupResponse
		if err := fromParent.Decode(&response); err != nil {
			return nil, err
		}
		if response.Error != "" {
			return nil, errors.New(response.Error)
		}
		return response.Found, nil
	}
}

// render renders the chart in this process, and splits the output into documents, hooks and notes.
func (j Job) render(lookup Lookup) (childResult, error) {
	chart, err := j.Load()
	if err != nil {
		return childResult{}, err
	}
	scope, err := j.scope(chart)
	if err != nil {
		return childResult{}, err
	}
	renderer := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": lookup}}
	maps.Copy(renderer.CustomTemplateFuncs, j.Random.funcs())
	files, err := renderer.RenderWithContext(context.Background(), chart, scope)
	if err != nil {
		return childResult{}, err
	}
	rendered := childResult{Notes: files[path.Join(chart.Name(), "templates", notesFile)]}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, notesFile) })
	// Helm 3 sorts them. Helm 4 trims documents differently, and installs webhooks before the custom resources that they would reject.
	hooks, manifests, err := releaseutil3.SortManifests(files, nil, releaseutil3.InstallOrder)
	rendered.Hooks = hooks
	for _, manifest := range manifests {
		rendered.Documents = append(rendered.Documents, Document{Source: manifest.Name, Text: manifest.Content})
	}
	return rendered, err
}

// scope returns the top-level object of templates, with .Values, .Release and so on.
// It fails if the chart's kubeVersion or schema rejects the job.
func (j Job) scope(chart *chartv2.Chart) (common.Values, error) {
	needs := chart.Metadata.KubeVersion
	if needs != "" && !j.SkipKubeVersionCheck && !chartutil.IsCompatibleRange(needs, j.KubeVersion.String()) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", needs, j.KubeVersion.Version)
	}
	capabilities := &common.Capabilities{
		KubeVersion: j.KubeVersion,
		APIVersions: j.APIVersions,
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(chart, j.Values, j.Release, capabilities, true)
	if err != nil || j.Helm4Nulls {
		return scope, err
	}
	values, err := Coalesce(chart, j.Values)
	if err != nil {
		return nil, err
	}
	if !j.SkipSchemaValidation {
		if err := commonutil.ValidateAgainstSchema(chart, values); err != nil {
			return nil, fmt.Errorf("values don't meet the specifications of the schema(s) in the following chart(s):\n%w", err)
		}
	}
	scope["Values"] = common.Values(values)
	return scope, nil
}
