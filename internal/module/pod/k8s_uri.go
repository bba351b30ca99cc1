package pod

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/certpool"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sURIModule = task.NewModule("k8s_uri", portRules, runK8sURI)

type k8sURIOptions struct {
	options.Cluster
	portOptions

	Body          any            `option:"body"`
	BodyFormat    string         `option:"body_format"`
	Headers       map[string]any `option:"headers"`
	Method        string         `option:"method"`
	Path          string         `option:"path"`
	ReturnContent bool           `option:"return_content"`
	Scheme        string         `option:"scheme"`
	StatusCode    []int64        `option:"status_code"`
	Timeout       int64          `option:"timeout"`
	TLS           *uriTLS        `option:"tls"`
}

// uriTLS holds the suboptions of tls.
type uriTLS struct {
	CACert        string `option:"ca_cert"`
	ServerName    string `option:"server_name"`
	ValidateCerts bool   `option:"validate_certs"`
}

// OnlyReads implements task.ReadOnly.
func (o *k8sURIOptions) OnlyReads() bool {
	return strings.EqualFold(o.Method, http.MethodGet) || strings.EqualFold(o.Method, http.MethodHead)
}

// runK8sURI sends one HTTP request to a Service or a pod through a port-forward tunnel. Check mode skips it.
func runK8sURI(ctx context.Context, t *task.Task, o *k8sURIOptions) (ansible.Result, error) {
	request, err := o.request(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		if !o.OnlyReads() {
			notice.Unknown(ctx, "A %s request is sent to %s.", request.Method, o.title())
		}
		return ansible.Result{
			"skipped": true,
			"msg":     "Check mode sends no request. For one that only reads, set check_mode: false on this task.",
		}, nil
	}
	// As with the uri module, every failure has a status, so that an until loop which reads it tries again.
	noResponse := ansible.Result{"status": -1}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return noResponse, err
	}
	target := o.target(client)
	endpoint, err := target.Resolve(ctx)
	if err != nil {
		return noResponse, err
	}
	started := time.Now()
	response, err := target.Do(ctx, endpoint, request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = notice.WithHint(err, "Set ca_cert or server_name under tls.")
	}
	noResponse["pod"] = endpoint.Pod
	if err != nil {
		return noResponse, fmt.Errorf("Status code was -1 and not %s: Request failed: %w", o.statusCodes(), err)
	}
	result := o.result(ctx, response).With("pod", endpoint.Pod).With("elapsed", int(time.Since(started).Seconds()))
	if !slices.Contains(o.StatusCode, int64(response.Status)) {
		return result, fmt.Errorf("Status code was %d and not %s: %s", response.Status, o.statusCodes(), result["msg"])
	}
	return result, nil
}

// statusCodes formats the expected status codes as Python prints a list, such as [200, 201].
func (o *k8sURIOptions) statusCodes() string {
	return strings.ReplaceAll(fmt.Sprint(o.StatusCode), " ", ", ")
}

var (
	httpMethod = regexp.MustCompile(`^[A-Z]+$`)
	// controlKey matches the result keys that Ansible or this module gives a meaning. A response header must not set one.
	controlKey = regexp.MustCompile(`^(_|ansible_|kubeplay_|add_host|add_group|std(out|err)|` +
		`(failed|skipped|changed|unreachable|rc|results?|diff|warnings|deprecations|exception|invocation|item|` +
		`attempts|retries|finished|hint|json|content|log|changes|unknown)$)`)
)

// request validates the options and builds the HTTP request. It masks the path's query and the Authorization header's credential.
func (o *k8sURIOptions) request(ctx context.Context, t *task.Task) (forward.Request, error) {
	r := forward.Request{
		Method:  strings.ToUpper(o.Method),
		Path:    o.Path,
		Header:  http.Header{"User-Agent": {"kubeplay"}},
		Timeout: options.Seconds(o.Timeout),
	}
	headers, err := options.StringMap("headers", o.Headers)
	switch {
	case err != nil:
		return r, err
	case !httpMethod.MatchString(r.Method):
		return r, errors.New("method must be one word, such as GET or POST")
	case o.Timeout <= 0:
		return r, errors.New("timeout must be above zero")
	case strings.HasPrefix(o.Path, "http://") || strings.HasPrefix(o.Path, "https://"):
		return r, errors.New("path must be only what follows the host, such as /health; service or pod says where it goes")
	}
	t.Mask.URL("http://localhost/" + o.Path)
	var contentType string
	r.Body, contentType, err = o.encodeBody()
	if err != nil {
		return r, err
	}
	if contentType != "" {
		r.Header.Set("Content-Type", contentType)
	}
	for name, value := range headers {
		r.Header.Set(name, value)
		if strings.EqualFold(name, "Authorization") {
			t.Mask.HideLines(value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	r.TLS, err = o.tlsConfig(ctx, t)
	if err != nil {
		return r, err
	}
	return r, o.check()
}

// contentTypes has the Content-Type header for each body_format. The format raw has none.
var contentTypes = map[string]string{"json": "application/json", "form-urlencoded": "application/x-www-form-urlencoded"}

// encodeBody encodes body in body_format, and returns its content type. A body that is already text is sent as it is.
func (o *k8sURIOptions) encodeBody() (body []byte, contentType string, err error) {
	contentType = contentTypes[o.BodyFormat]
	text, isText := o.Body.(string)
	_, isMapping := o.Body.(map[string]any)
	_, isList := o.Body.([]any)
	switch {
	case o.Body == nil || isText:
		return []byte(text), contentType, nil
	case o.BodyFormat == "json":
		body, err = json.Marshal(o.Body)
		return body, contentType, err
	case o.BodyFormat == "raw" && (isMapping || isList):
		return nil, "", errors.New("body is not text: set body_format to json or form-urlencoded")
	case o.BodyFormat == "raw":
		return fmt.Append(nil, o.Body), "", nil
	}
	form, err := formValues(o.Body)
	return []byte(form.Encode()), contentType, err
}

// formValues converts a mapping, or a list of pairs, to a form. A value that is a list repeats its name, and a null is left out.
func formValues(body any) (url.Values, error) {
	malformed := errors.New("a form's body must be a mapping or a list of pairs, whose values are text, numbers or lists of these")
	fields, _ := body.(map[string]any)
	pairs, isList := body.([]any)
	if fields == nil && !isList {
		return nil, malformed
	}
	for name, value := range fields {
		pairs = append(pairs, []any{name, value})
	}
	form := url.Values{}
	for _, entry := range pairs {
		pair, _ := entry.([]any)
		if len(pair) != 2 {
			return nil, malformed
		}
		values, isList := pair[1].([]any)
		if !isList {
			values = pair[1:]
		}
		for _, value := range values {
			switch value.(type) {
			case map[string]any, []any:
				return nil, malformed
			case nil:
			default:
				form.Add(fmt.Sprint(pair[0]), fmt.Sprint(value))
			}
		}
	}
	return form, nil
}

// tlsConfig returns the TLS settings for the request, or nil for plain HTTP. tls.ca_cert is either PEM text or a path.
func (o *k8sURIOptions) tlsConfig(ctx context.Context, t *task.Task) (*tls.Config, error) {
	switch {
	case o.Scheme == "http" && o.TLS != nil:
		notice.Warn(ctx, "tls has no effect unless scheme is https.")
		return nil, nil
	case o.Scheme == "http":
		return nil, nil
	case o.TLS == nil:
		return &tls.Config{}, nil
	}
	config := &tls.Config{ServerName: o.TLS.ServerName, InsecureSkipVerify: !o.TLS.ValidateCerts}
	if o.TLS.CACert == "" {
		return config, nil
	}
	certificates := []byte(o.TLS.CACert)
	if !strings.Contains(o.TLS.CACert, "-----BEGIN") {
		var err error
		certificates, err = t.ReadFile(o.TLS.CACert)
		if err != nil {
			return nil, fmt.Errorf("tls.ca_cert: %w", err)
		}
	}
	roots, ok := certpool.FromPEM(decode.WithoutBOM(certificates))
	if !ok {
		return nil, errors.New("tls.ca_cert holds no certificate in PEM")
	}
	config.RootCAs = roots
	return config, nil
}

// result converts a response to the keys that the uri module returns: its headers, status, and content or JSON.
func (o *k8sURIOptions) result(ctx context.Context, response *forward.Response) ansible.Result {
	result := ansible.Result{}
	for name, values := range response.Header {
		if key := strings.ReplaceAll(strings.ToLower(name), "-", "_"); !controlKey.MatchString(key) {
			result[key] = strings.Join(values, ", ")
		}
	}
	address, _, _ := strings.Cut(response.URL, "#") // A fragment may hold a token too.
	result["status"] = response.Status
	result["url"] = redact.URL(address)
	result["redirected"] = response.Redirected
	result["msg"] = fmt.Sprintf("OK (%d bytes)", len(response.Body))
	if response.Status >= http.StatusMultipleChoices {
		result["msg"] = fmt.Sprintf("HTTP Error %d: %s", response.Status, http.StatusText(response.Status))
	}
	if o.ReturnContent {
		result["content"] = ansible.Output(ansible.WarnIfNotUTF8(ctx, "content", string(response.Body)))
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json") {
		if document, ok := ansible.ForeignJSON(ctx, "json", decode.WithoutBOM(response.Body)); ok {
			result["json"] = document
		}
	}
	return result
}
