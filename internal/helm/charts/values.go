package charts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/strvals"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
	"kubeplay/internal/manifest"
	"kubeplay/internal/redact"
)

// SetValue is the text of one of Helm's --set flags. Type is raw (the default), string, json, file or literal.
type SetValue struct{ Value, Type string }

// setOrder is the order in which Helm applies the flags, wherever they stand on its command line.
var setOrder = []string{"json", "raw", "string", "file", "literal"}

// Values are the sources of a release's values. Each overrides those before it.
type Values struct {
	Files  []string
	Inline map[string]any
	Set    []SetValue

	// ReadFile, if set, reads local files in place of file.Read.
	ReadFile func(path string) ([]byte, error)
}

// Merge returns the values as Helm's command line would merge them. Its errors quote no value, since any may be a secret.
func (v Values) Merge(ctx context.Context) (map[string]any, error) {
	merged := map[string]any{}
	for _, path := range v.Files {
		values, err := v.loadFile(ctx, path)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	// A round trip through JSON gives a copy whose numbers are float64, as in Helm's YAML reader, and keeps every string a string.
	var inline map[string]any
	if text, err := json.Marshal(v.Inline); err != nil || json.Unmarshal(text, &inline) != nil {
		return nil, errors.New("values holds a number that is infinite, too large or not a number; quote it")
	}
	merged = loader.MergeMaps(merged, inline)
	for i, set := range v.Set {
		if set.Type != "" && !slices.Contains(setOrder, set.Type) {
			return nil, fmt.Errorf("item %d of set_values: value_type must be one of: raw, string, json, file", i+1)
		}
	}
	for _, kind := range setOrder {
		for i, set := range v.Set {
			if cmp.Or(set.Type, "raw") != kind {
				continue
			}
			var err error
			merged, err = v.applySet(ctx, set, merged)
			if err != nil {
				return nil, fmt.Errorf("item %d of set_values: %w", i+1, err)
			}
		}
	}
	return merged, nil
}

// yamlLine finds the line number in a YAML error, whose other text may quote a value.
var yamlLine = regexp.MustCompile(`yaml: (?:unmarshal errors:\s+)?(line \d+):`)

// loadFile reads and parses one values file, from a local path or a URL. It rejects a file that is still encrypted by Ansible Vault.
func (v Values) loadFile(ctx context.Context, path string) (map[string]any, error) {
	data, err := v.read(ctx, path)
	if err != nil {
		return nil, err
	}
	name := redact.URL(path)
	data, err = decode.CheckedYAML(data)
	if err != nil {
		return nil, fmt.Errorf("failed to parse %s: %w", name, err)
	}
	if bytes.HasPrefix(data, []byte("$ANSIBLE_VAULT;")) {
		return nil, fmt.Errorf("failed to parse %s: it is vaulted, and only a file on the controller is decrypted", name)
	}
	values, err := loader.LoadValues(bytes.NewReader(data))
	if err == nil {
		return values, nil
	}
	if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
		return nil, fmt.Errorf("failed to parse %s: invalid YAML at %s of its document%s", name, line[1], decode.WhitespaceHint(data))
	}
	return nil, fmt.Errorf("failed to parse %s: it must be valid YAML that maps names to values%s", name, decode.WhitespaceHint(data))
}

// read returns the content of a local file or a URL. Any scheme but HTTP and HTTPS goes to Helm's getters and plugins.
func (v Values) read(ctx context.Context, path string) ([]byte, error) {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && !strings.Contains(scheme, "/") {
		if err := redact.CheckURL(path); err != nil {
			return nil, err
		}
		if strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
			return download(ctx, path)
		}
		fetcher, err := Source{}.network(ctx).Getters().ByScheme(strings.ToLower(scheme))
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", redact.URL(path), err)
		}
		data, err := fetcher.Get(path, getter.WithURL(path))
		if err != nil {
			return nil, redact.Error(err, path)
		}
		return data.Bytes(), nil
	}
	if strings.TrimSpace(path) == "-" {
		return nil, fmt.Errorf("cannot read values from %s: it is not a regular file", path)
	}
	if v.ReadFile != nil {
		return v.ReadFile(path)
	}
	return file.Read(path)
}

// download fetches a values file over HTTP, with the size limit of a manifest, which is below a chart's.
func download(ctx context.Context, address string) ([]byte, error) {
	// This timeout is shorter than Download's, whose message would name an option that does not apply here.
	ctx, cancel := context.WithTimeoutCause(ctx, defaultTimeout, fmt.Errorf("timed out after %s", defaultTimeout))
	defer cancel()
	return manifest.Download(ctx, address, 2*defaultTimeout)
}

// applySet applies one --set flag to the values, which it may alter, and returns the result.
func (v Values) applySet(ctx context.Context, set SetValue, values map[string]any) (map[string]any, error) {
	var err, readErr error
	flag := "--set-" + set.Type
	switch set.Type {
	case "json":
		if strings.HasPrefix(strings.TrimSpace(set.Value), "{") {
			var object map[string]any
			err = json.Unmarshal([]byte(set.Value), &object)
			values = loader.MergeMaps(values, object)
		} else {
			err = strvals.ParseJSON(set.Value, values)
		}
	case "string":
		err = strvals.ParseIntoString(set.Value, values)
	case "literal":
		err = strvals.ParseLiteralInto(set.Value, values)
	case "file":
		err = strvals.ParseIntoFile(set.Value, values, func(path []rune) (any, error) {
			data, err := v.read(ctx, string(path))
			readErr = cmp.Or(readErr, err)
			return string(data), err
		})
	default:
		flag = "--set"
		err = strvals.ParseInto(set.Value, values)
	}
	if readErr != nil {
		return nil, readErr
	}
	if err != nil {
		return nil, fmt.Errorf(`failed parsing %s data: write name=value, with \, for a comma in a value, `+
			"and keep to the types that earlier values gave", flag)
	}
	return values, nil
}
