package testenv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// Websites is the resource of examples/operator.
var Websites = schema.GroupVersionResource{Group: "examples.kubeplay.test", Version: "v1", Resource: "websites"}

// Operator is a running ansible-operator.
type Operator struct {
	// Stop terminates the operator, and removes its files.
	Stop func()

	reconciled chan Reconcile
	mu         sync.Mutex
	log        strings.Builder
}

// Reconcile is the recap of one run of the role.
type Reconcile struct{ OK, Changed, Failed int }

// recap matches Ansible's PLAY RECAP line for localhost, and captures the counts of a Reconcile.
var recap = regexp.MustCompile(`^localhost +: ok=(\d+).*changed=(\d+).*failed=(\d+)`)

// StartOperator runs ansible-operator for the Websites of one namespace. project is a directory with watches.yaml and roles.
// The operator listens on the fixed ports 8888 and 5050, so only one can run at a time.
func (a Ansible) StartOperator(ctx context.Context, cluster dynamic.Interface, project, namespace string) (*Operator, error) {
	if err := defineWebsites(ctx, cluster); err != nil {
		return nil, err
	}
	runnerEvents := filepath.Join(Root(), "tests", "rig", "testenv", "runner_events")
	env := map[string]string{}
	maps.Copy(env, a.Env)
	env["PATH"] = strings.Join([]string{runnerEvents, Bin(a.Toolset), os.Getenv("PATH")}, ":")
	env["WATCH_NAMESPACE"] = namespace
	env["ANSIBLE_GATHERING"] = "explicit"
	env["ANSIBLE_NOCOLOR"] = "true"
	a.Env = env
	ctx, cancel := context.WithCancel(ctx)
	cmd := a.Command(ctx, Executable("operator", "ansible-operator"), "run", "--ansible-verbosity=0",
		"--metrics-bind-address=0", "--health-probe-bind-address=0")
	output, input := io.Pipe()
	cmd.Dir = project
	cmd.Stdout = input
	cmd.Stderr = input
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	o := &Operator{reconciled: make(chan Reconcile, 1000)}
	ended := make(chan struct{})
	go o.read(output)
	go func() {
		defer close(ended)
		_ = cmd.Wait()
		_ = input.Close()
	}()
	o.Stop = func() {
		cancel()
		<-ended
		// The operator has no setting for this directory.
		_ = os.RemoveAll(filepath.Join("/tmp/ansible-operator/runner", Websites.Group, Websites.Version, "Website", namespace))
	}
	return o, nil
}

// read collects the operator's log, and sends the recap of each reconcile to o.reconciled, until output ends.
func (o *Operator) read(output io.Reader) {
	defer close(o.reconciled)
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		if !strings.Contains(line, `"logger":"proxy"`) && !strings.Contains(line, `"logger":"eventapi"`) {
			o.mu.Lock()
			o.log.WriteString(line)
			o.mu.Unlock()
		}
		// A role that can't be parsed has no recap.
		if strings.Contains(line, `"level":"error"`) && strings.Contains(line, `"logger":"runner"`) {
			o.reconciled <- Reconcile{Failed: 1}
		} else if counts := recap.FindStringSubmatch(line); counts != nil {
			var r Reconcile
			for i, count := range []*int{&r.OK, &r.Changed, &r.Failed} {
				*count, _ = strconv.Atoi(counts[i+1])
			}
			o.reconciled <- r
		}
	}
}

// Next waits for a reconcile to end, and returns its recap. If a task failed, the operator exited or ctx is done,
// it returns an error with the end of the operator's log.
func (o *Operator) Next(ctx context.Context) (r Reconcile, err error) {
	select {
	case next, running := <-o.reconciled:
		r = next
		if !running || r.Failed > 0 {
			err = errors.New("the role failed, or the operator ended")
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		err = fmt.Errorf("%w:\n%s", err, o.log.String()[max(0, o.log.Len()-6000):])
	}
	return r, err
}

// AwaitSuccess waits until a Website's status records a successful reconcile. Call it after Next and before the next patch:
// a patch that conflicts with the operator's status update starts an extra reconcile, as a failed reconcile does.
func AwaitSuccess(ctx context.Context, websites dynamic.ResourceInterface, name string) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		website, err := websites.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		var fields struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(website.Object, &fields)
		return meta.IsStatusConditionTrue(fields.Status.Conditions, "Successful"), err
	})
}

// ExampleObject reads the object in a file of examples/operator.
func ExampleObject(file string) (*unstructured.Unstructured, error) {
	text, err := os.ReadFile(filepath.Join(Root(), "examples", "operator", file))
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	return object, yaml.Unmarshal(text, &object.Object)
}

// defineWebsites creates the CRD of Websites if it is missing, and waits until the server serves it.
func defineWebsites(ctx context.Context, cluster dynamic.Interface) error {
	definition, err := ExampleObject("crd.yml")
	if err != nil {
		return err
	}
	definitions := cluster.Resource(definition.GroupVersionKind().GroupVersion().WithResource("customresourcedefinitions"))
	if _, err := definitions.Create(ctx, definition, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := cluster.Resource(Websites).List(ctx, metav1.ListOptions{})
		return err == nil, nil
	})
}
