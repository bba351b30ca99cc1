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
	MutuallyExclusive: [][]string{{"local_path", "content"}, waysToAPod},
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

// OnlyReads implements task.ReadOnly.
func (o *k8sCpOptions) OnlyReads() bool { return o.State == "from_pod" && o.DebugImage == "" }

func runK8sCp(ctx context.Context, t *task.Task, o *k8sCpOptions) (ansible.Result, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	mode, err := parseMode(o.Mode)
	switch {
	case err != nil:
		return nil, err
	case o.RemotePath == "":
		return nil, errors.New("remote_path is empty: name a file or a folder")
	case o.LocalPath == "" && o.Content == nil:
		return nil, errors.New("local_path is empty: name a file or a folder")
	case strings.ContainsRune(o.RemotePath+o.LocalPath, 0):
		return nil, errors.New("a path cannot hold a NUL character")
	case o.CopyTimeout != nil && *o.CopyTimeout <= 0:
		return nil, fmt.Errorf("copy_timeout must be above zero, not %d: for no limit, leave it out", *o.CopyTimeout)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if !o.picks() {
		container, found, err := pod.Find(ctx, client, o.Namespace, o.Pod, o.Container, pod.OnlyContainer)
		if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused {
			return ansible.Result{"status": refusal.ErrStatus.Code}, err
		} else if err != nil {
			return nil, err
		}
		return o.copy(ctx, t, container, found, mode)
	}
	pods, err := o.pick(ctx, client, pick.Ready, false)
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

func (o *k8sCpOptions) copy(ctx context.Context, t *task.Task, container pod.Container, found *corev1.Pod, mode *transfer.Mode) (_ ansible.Result, err error) {
	copyOptions := transfer.Options{Mode: mode, NoPreserve: o.NoPreserve, DryRun: t.CheckMode}
	var beside debug.Container
	if o.DebugImage != "" {
		beside, err = o.beside(ctx, t, container, found)
		if errors.Is(err, debug.ErrNotAdded) {
			notice.Warn(ctx, "Nothing was compared, since %v.", err)
			return ansible.Result{"changed": true, "result": o.outcome()}, nil
		} else if err != nil {
			return ansible.Result{"changed": beside.Added}, err
		}
		if beside.MayLeadToNode {
			return ansible.Result{"changed": beside.Added}, fmt.Errorf("the main process of %s has left the container's root directory, as after "+
				"nsenter or chroot, so a copy through debug_image might reach the node's files: leave debug_image out", container)
		}
		copyOptions.Debug = &transfer.DebugContainer{Container: beside.Container, Process: beside.Process}
	}
	changes, err := o.transfer(ctx, t, container, copyOptions)
	if transfer.LacksTool(err) {
		err = o.orDebugImage(err)
	}
	if err != nil {
		return ansible.Result{"changed": beside.Added}, err
	}
	before, after := describeCopy(changes)
	return t.ResultOfOne(len(changes) > 0 || beside.Added, "", before, after).With("result", o.outcome()), nil
}

// transfer copies in the task's direction, within copy_timeout.
func (o *k8sCpOptions) transfer(ctx context.Context, t *task.Task, container pod.Container, copyOptions transfer.Options) ([]transfer.Change, error) {
	if o.CopyTimeout != nil {
		late := fmt.Errorf("the copy did not finish within %s (copy_timeout): raise the limit, and run the task again", options.Seconds(*o.CopyTimeout))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Seconds(*o.CopyTimeout), late)
		defer cancel()
	}
	if o.State == "from_pod" {
		return transfer.Get(ctx, container, o.RemotePath, o.LocalPath, copyOptions)
	}
	return transfer.Put(ctx, container, o.source(t), o.RemotePath, copyOptions)
}

func (o *k8sCpOptions) source(t *task.Task) transfer.Source {
	if o.Content != nil {
		return transfer.Source{Content: new([]byte(*o.Content))}
	}
	if text, vaulted := t.Decrypted(o.LocalPath); vaulted {
		return transfer.Source{Path: o.LocalPath, Content: &text}
	}
	return transfer.Source{Path: o.LocalPath}
}

func (o *k8sCpOptions) outcome() string {
	switch {
	case o.State == "from_pod":
		return fmt.Sprintf("%s successfully copied locally into %s", o.RemotePath, o.LocalPath)
	case o.Content != nil:
		return fmt.Sprintf("Content successfully copied into %s on remote Pod", o.RemotePath)
	default:
		return fmt.Sprintf("%s successfully copied into remote Pod into %s", o.LocalPath, o.RemotePath)
	}
}

// parseMode reads text as octal. YAML has already done so for a number with a leading zero,
// and a number above 0777 is more likely 644 than 01204.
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

// describeCopy describes each path that changes, but never its content, which may be secret.
func describeCopy(changes []transfer.Change) (before, after map[string]any) {
	const limit = 200
	before = map[string]any{}
	after = map[string]any{}
	for _, change := range changes[:min(limit, len(changes))] {
		path := strings.ToValidUTF8(change.Path, "\uFFFD")
		now := describeEntry(change.After)
		if change.Before.Kind != transfer.Absent {
			before[path] = describeEntry(change.Before)
		}
		if change.Rewritten && change.Before.Kind == transfer.File && change.After.Kind == transfer.File {
			now += ", new content"
		}
		after[path] = now
	}
	if len(changes) > limit {
		after["..."] = fmt.Sprintf("and %d more", len(changes)-limit)
	}
	return before, after
}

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
