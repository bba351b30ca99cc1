package helm

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/predict"
)

// predictsStorage reports whether the run predicts, and Helm keeps its revisions in the cluster.
// Any other storage, such as a database, is not behind the session's transport, and would really be written.
func (s *Session) predictsStorage() bool {
	name := s.config.Releases.Name()
	return predict.Of(s.kube.cluster) != nil && (name == driver.SecretsDriverName || name == driver.ConfigMapsDriverName)
}

// predictRevision shows the later tasks of a --check run a new deployed revision, which supersedes the earlier ones.
func (s *Session) predictRevision(next *Release, maxHistory int) error {
	if !s.predictsStorage() {
		return nil
	}
	history, err := s.history(next.Name)
	if err != nil {
		return err
	}
	next.Info.FirstDeployed = next.Info.LastDeployed
	if len(history) > 0 {
		next.Info.FirstDeployed = history[len(history)-1].Info.FirstDeployed
	}
	s.config.Releases.MaxHistory = maxHistory
	for _, earlier := range history {
		if status := earlier.Info.Status; status != common.StatusDeployed && status != common.StatusUninstalled {
			continue
		}
		earlier.Info.Status = common.StatusSuperseded
		if err := s.config.Releases.Update(earlier); err != nil {
			return err
		}
	}
	return s.config.Releases.Create(next)
}

// predictUninstalled shows the later tasks of a --check run a release that has been uninstalled.
func (s *Session) predictUninstalled(name string, keepHistory bool) error {
	if !s.predictsStorage() {
		return nil
	}
	history, err := s.history(name)
	if err != nil {
		return err
	}
	for i, revision := range history {
		switch {
		case !keepHistory:
			_, err = s.config.Releases.Delete(name, revision.Version)
		case i == len(history)-1:
			revision.SetStatus(common.StatusUninstalled, "Uninstallation complete")
			revision.Info.Deleted = time.Now()
			err = s.config.Releases.Update(revision)
		case revision.Info.Status == common.StatusDeployed:
			revision.Info.Status = common.StatusSuperseded
			err = s.config.Releases.Update(revision)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// storagePath matches the URL path of a write to Helm's storage. Its groups are the namespace, the resource and any name.
var storagePath = regexp.MustCompile(`/api/v1/namespaces/([^/]+)/(secrets|configmaps)(?:/([^/]+))?$`)

// storageKinds holds the kind of each resource in storagePath.
var storageKinds = map[string]string{"secrets": "Secret", "configmaps": "ConfigMap"}

// predictStorageWrite responds in the server's place to a preview's write that is not a dry run.
// It passes a stored revision to the overlay, so that the SDK's own code encodes it, and rejects anything else.
func predictStorageWrite(overlay *predict.Overlay, request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		body, _ = io.ReadAll(request.Body) // It is in memory.
	}
	rejected := fmt.Errorf("check mode does not send %s %s, which is not a dry run; please report this", request.Method, request.URL.Path)
	match := storagePath.FindStringSubmatch(request.URL.Path)
	if match == nil || overlay == nil {
		return nil, rejected
	}
	record := parseObject(body)
	if request.Method == http.MethodDelete {
		record = &unstructured.Unstructured{}
		record.SetAPIVersion("v1")
		record.SetKind(storageKinds[match[2]])
		record.SetName(match[3])
	}
	if record == nil || !strings.HasPrefix(record.GetName(), revisionPrefix) {
		return nil, rejected
	}
	record.SetNamespace(match[1])
	resource := schema.GroupResource{Resource: match[2]}
	switch request.Method {
	case http.MethodPost:
		overlay.Created(resource, record)
	case http.MethodPut:
		overlay.Updated(resource, record)
	case http.MethodDelete:
		overlay.Deleted(resource, record)
		body = []byte(deletedStatus)
	default:
		return nil, rejected
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
		Request:    request,
	}, nil
}
