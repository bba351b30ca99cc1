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

// cpuLimit does not depend on how busy the machine is. Tests shorten it.
var cpuLimit = time.Minute

// answer is an Output or an error. Both versions of Helm store a hook as the same JSON.
type answer struct {
	Documents    []Document
	Hooks        []*release3.Hook
	Notes, Error string
}

// Serve does the one rendering that Job.Run asks for, and takes over the process for it.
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
	rendered, err := job.render(func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		var answer lookupAnswer
		if err := errors.Join(toParent.Encode(lookupRequest{apiVersion, kind, namespace, name}), fromParent.Decode(&answer)); err != nil {
			return nil, err
		} else if answer.Error != "" {
			return nil, errors.New(answer.Error)
		}
		return answer.Found, nil
	})
	if err != nil {
		rendered = answer{Error: err.Error()}
	}
	return json.NewEncoder(output).Encode(rendered)
}

func (j Job) render(lookup Lookup) (answer, error) {
	chart, err := j.Load()
	if err != nil {
		return answer{}, err
	}
	scope, err := j.scope(chart)
	if err != nil {
		return answer{}, err
	}
	renderer := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": lookup}}
	maps.Copy(renderer.CustomTemplateFuncs, j.Random.funcs())
	files, err := renderer.RenderWithContext(context.Background(), chart, scope)
	if err != nil {
		return answer{}, err
	}
	rendered := answer{Notes: files[path.Join(chart.Name(), "templates", notesFile)]}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, notesFile) })
	// Helm 4 trims documents otherwise, and installs webhooks before the custom resources that they would refuse.
	hooks, manifests, err := releaseutil3.SortManifests(files, nil, releaseutil3.InstallOrder)
	rendered.Hooks = hooks
	for _, manifest := range manifests {
		rendered.Documents = append(rendered.Documents, Document{Source: manifest.Name, Text: manifest.Content})
	}
	return rendered, err
}

// scope returns what a template's dot holds, once the chart has accepted the cluster and the values.
func (j Job) scope(chart *chartv2.Chart) (common.Values, error) {
	if needs := chart.Metadata.KubeVersion; needs != "" && !chartutil.IsCompatibleRange(needs, j.KubeVersion.String()) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", needs, j.KubeVersion.Version)
	}
	capabilities := &common.Capabilities{KubeVersion: j.KubeVersion, APIVersions: j.APIVersions, HelmVersion: common.DefaultCapabilities.HelmVersion}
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
