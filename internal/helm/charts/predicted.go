package charts

import (
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/repo/v1"

	"kubeplay/internal/helm/repos"
	"kubeplay/internal/redact"
)

// predictedRepository returns the repository of a Ref of the form repo/name, if an earlier task of a --check run would have
// added or changed it. It returns an error if that task would have removed it.
func (s Source) predictedRepository() (*repos.Entry, error) {
	name, _, hasSlash := strings.Cut(s.Ref, "/")
	if s.RepoURL != "" || !hasSlash || strings.HasSuffix(name, ":") {
		return nil, nil
	}
	entry, found := repos.Predicted(s.Facts, name)
	if found && entry == nil {
		return nil, fmt.Errorf("repo %s not found: an earlier task would remove it", name)
	}
	return entry, nil
}

// findInPredicted returns the chart's URL from the index of a repository that is not in Helm's files, and the options for
// downloading it. As in Helm, the credentials go only to the repository's own server, unless it says otherwise.
func (s Source) findInPredicted(entry *repos.Entry, getters getter.Providers) (string, []getter.Option, error) {
	_, name, _ := strings.Cut(s.Ref, "/")
	address, err := repo.FindChartInRepoURL(entry.URL, name, getters,
		repo.WithChartVersion(s.Version),
		repo.WithUsernamePassword(entry.Username, entry.Password),
		repo.WithClientTLS(entry.CertFile, entry.KeyFile, entry.CAFile),
		repo.WithInsecureSkipTLSVerify(entry.InsecureSkipTLSVerify))
	if err != nil {
		return "", nil, redact.Error(err, entry.URL)
	}
	return address, []getter.Option{
		getter.WithURL(entry.URL),
		getter.WithBasicAuth(entry.Username, entry.Password),
		getter.WithPassCredentialsAll(entry.PassCredentialsAll),
		getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, entry.CAFile),
	}, nil
}
