package pod

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/debug"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/pod/transfer"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sCpModule = task.NewModule("k8s_cp", ansible.Rules{
	MutuallyExclusive: [][]string{{"local_path", "content"}, podChoices},
	RequiredOneOf:     [][]string{{"local_path", "content"}},
	RequiredIf:        []ansible.RequiredIf{{Option: "state", Is: "from_pod", Needs: []string{"local_path"}}},
	Empty:             options.ClusterRules,
}, runK8sCp)

type k8sCpOptions struct {
	options.Cluster
	podOptions

	Container   string  `option:"container"`
	Content     *string `option:"content"`
	CopyTimeout *int64  `option:"copy_timeout"`
	LocalPath   string  `option:"local_path"`
	Mode        any     `option:"mode"`
	NoPreserve  bool    `option:"no_preserve"`
	RemotePath  string  `option:"remote_path"`
	State       string  `option:"state"`
}

// OnlyReads implements task.ReadOnly. A copy with debug_image writes in either direction, since it adds a container to the pod.
func (o *k8sCpOptions) OnlyReads() bool { return o.State == "from_pod" && o.DebugImage == "" }

// runK8sCp copies a file or a directory to or from a container.
func runK8sCp(ctx context.Context, t *task.Task, o *k8sCpOptions) (ansible.Result, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	mode, err := parseMode(o.Mode)
	switch {
	case err != nil:
		return nil, err
	case o.RemotePath == "":
		return nil, errors.New("remote_path is empty: name a file or a directory")
	case o.LocalPath == "" && o.Content == nil:
		return nil, errors.New("local_path is empty: name a file or a directory")
	case strings.ContainsRune(o.RemotePath+o.LocalPath, 0):
		return nil, errors.New("a path cannot hold a NUL character")
	case o.CopyTimeout != nil && *o.CopyTimeout <= 0:
		return nil, fmt.Errorf("copy_timeout must be above zero, not %d: for no limit, leave it out", *o.CopyTimeout)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if !o.searchesForPods() {
		container, found, err := pod.Find(ctx, client, o.Namespace, o.Pod, o.Container, pod.OnlyContainer)
		if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok {
			return ansible.Result{"status": statusErr.ErrStatus.Code}, err
		}
		if err != nil {
			return nil, err
		}
		return o.copy(ctx, t, container, found, mode)
	}
	pods, err := o.pickPods(ctx, client, pick.Ready, false)
	if err != nil {
		return nil, err
	}
	container, err := pod.ContainerIn(ctx, client, pods[0], o.Container, pod.DefaultContainer)
	if err != nil {
		return nil, err
	}
	result, err := o.copy(ctx, t, container, pods[0], mode)
	return result.With("pod", container.Pod), err
}

// copy does the copy for one container, through a debug container if the task has debug_image, and returns the result.
// Adding a debug container counts as a change, even if the copy then fails. found is nil if the pod could not be read.
func (o *k8sCpOptions) copy(
	ctx context.Context, t *task.Task, container pod.Container, found *corev1.Pod, mode *transfer.Mode,
) (ansible.Result, error) {
	copyOptions := transfer.Options{Mode: mode, NoPreserve: o.NoPreserve, DryRun: t.CheckMode}
	addedContainer := false
	if o.DebugImage != "" {
		debugger, err := o.debugContainer(ctx, t, container, found)
		if errors.Is(err, debug.ErrNotAdded) {
			notice.Warn(ctx, "Nothing was compared, since %v.", err)
			o.noteCopy(ctx, container)
			return ansible.Result{"changed": true, "result": o.successMessage()}, nil
		}
		addedContainer = debugger.Added
		if err != nil {
			return ansible.Result{"changed": addedContainer}, err
		}
		if debugger.MayHaveNodeRoot {
			return ansible.Result{"changed": addedContainer}, fmt.Errorf("the main process of %s has left the container's root directory, "+
				"as after nsenter or chroot, so a copy through debug_image might reach the node's files: leave debug_image out", container)
		}
		copyOptions.Debug = &transfer.DebugContainer{Container: debugger.Container, Process: debugger.Process}
	}
	changes, err := o.transfer(ctx, t, container, copyOptions)
	if transfer.LacksTool(err) {
		err = o.suggestDebugImage(err)
	}
	if err != nil {
		return ansible.Result{"changed": addedContainer}, err
	}
	if t.CheckMode && len(changes) > 0 {
		o.noteCopy(ctx, container)
	}
	before, after := describeCopy(changes)
	return t.ResultOfOne(len(changes) > 0 || addedContainer, o.title(container), before, after).With("result", o.successMessage()), nil
}

// title names what the copy changes.
func (o *k8sCpOptions) title(container pod.Container) string {
	direction := "in"
	if o.State == "from_pod" {
		direction = "from"
	}
	return fmt.Sprintf("Files %s Pod %s/%s", direction, container.Namespace, container.Pod)
}

// noteCopy adds the copy to the result's `unknown`. Its files are no objects, so `changes` cannot list them.
func (o *k8sCpOptions) noteCopy(ctx context.Context, container pod.Container) {
	direction := "to"
	if o.State == "from_pod" {
		direction = "from"
	}
	notice.Unknown(ctx, "Files are copied %s Pod %s/%s.", direction, container.Namespace, container.Pod)
}

// transfer copies in the task's direction, within copy_timeout, and returns the paths that changed.
func (o *k8sCpOptions) transfer(
	ctx context.Context, t *task.Task, container pod.Container, copyOptions transfer.Options,
) ([]transfer.Change, error) {
	if o.CopyTimeout != nil {
		timeout := options.Seconds(*o.CopyTimeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			fmt.Errorf("the copy did not finish within %s (copy_timeout): raise the limit, and run the task again", timeout))
		defer cancel()
	}
	if o.State == "from_pod" {
		return transfer.Get(ctx, container, o.RemotePath, o.LocalPath, copyOptions)
	}
	return transfer.Put(ctx, container, o.source(t), o.RemotePath, copyOptions)
}

// source returns what to copy into the pod: content, the plain text of a vaulted file, or local_path.
func (o *k8sCpOptions) source(t *task.Task) transfer.Source {
	if o.Content != nil {
		return transfer.Source{Content: new([]byte(*o.Content))}
	}
	if text, vaulted := t.Decrypted(o.LocalPath); vaulted {
		return transfer.Source{Path: o.LocalPath, Content: &text}
	}
	return transfer.Source{Path: o.LocalPath}
}

// successMessage returns the text of the result key result.
func (o *k8sCpOptions) successMessage() string {
	switch {
	case o.State == "from_pod":
		return fmt.Sprintf("%s successfully copied locally into %s", o.RemotePath, o.LocalPath)
	case o.Content != nil:
		return fmt.Sprintf("Content successfully copied into %s on remote Pod", o.RemotePath)
	default:
		return fmt.Sprintf("%s successfully copied into remote Pod into %s", o.LocalPath, o.RemotePath)
	}
}

// parseMode parses the option mode, and returns nil if it is not set. Text is read as octal.
// A number is taken as it is, since YAML has already read one with a leading zero as octal.
// A number above 0777 is rejected, because 644 is more likely a mistake for 0644 than a wish for 01204.
func parseMode(value any) (*transfer.Mode, error) {
	if value == nil {
		return nil, nil
	}
	base := 10
	bits := 9
	if _, isText := value.(string); isText {
		base = 8
		bits = 12
	}
	mode, err := strconv.ParseUint(fmt.Sprint(value), base, bits)
	if err != nil {
		return nil, fmt.Errorf("mode must be octal digits in quotes, such as \"0644\", got: %v", value)
	}
	return new(transfer.Mode(mode)), nil
}

// describeCopy returns the diff of a copy, for at most 200 paths. It never shows a file's content, which may be secret.
func describeCopy(changes []transfer.Change) (before, after map[string]any) {
	const limit = 200
	before = map[string]any{}
	after = map[string]any{}
	for _, change := range changes[:min(limit, len(changes))] {
		path := strings.ToValidUTF8(change.Path, "\uFFFD")
		description := describeEntry(change.After)
		if change.Before.Kind != transfer.Absent {
			before[path] = describeEntry(change.Before)
		}
		if change.Rewritten && change.Before.Kind == transfer.File && change.After.Kind == transfer.File {
			description += ", new content"
		}
		after[path] = description
	}
	if len(changes) > limit {
		after["..."] = fmt.Sprintf("and %d more", len(changes)-limit)
	}
	return before, after
}

// describeEntry describes a file, directory or link in one line, such as "file, 12 bytes, mode 0644".
func describeEntry(entry transfer.Entry) string {
	text := string(entry.Kind)
	if entry.Kind == transfer.Link {
		return text + " to " + strings.ToValidUTF8(entry.Target, "\uFFFD")
	}
	if entry.Kind == transfer.File && entry.Size != transfer.Unknown {
		text += fmt.Sprintf(", %d bytes", entry.Size)
	}
	if entry.Mode != transfer.Unknown {
		text += ", mode " + entry.Mode.String()
	}
	return text
}
