package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/notice"
)

// ErrLogGone reports a container that ran, and whose log the node has removed.
var ErrLogGone = errors.New("the node no longer has the log")

// logGoneMessage matches what the kubelet sends, with status 200, in place of a log that it has removed.
// See https://github.com/kubernetes/kubernetes/issues/98236.
var logGoneMessage = regexp.MustCompile(`^(unable to retrieve container logs for \S+://\w+|` +
	`failed to try resolving symlinks in path "[^"]+": lstat \S+: no such file or directory)$`)

// IsLogGone reports whether a response is the node's message that it has removed the log.
func IsLogGone(response []byte) bool { return logGoneMessage.Match(response) }

// Log returns the container's log, or an error if that is longer than limit bytes. With all, it joins the logs of all the pod's
// containers in the order in which they start, and warns of those that are missing.
func (c Container) Log(ctx context.Context, options corev1.PodLogOptions, all bool, limit int) ([]byte, error) {
	if !all {
		return c.appendLog(ctx, nil, options, limit)
	}
	pod, err := c.getPod(ctx)
	if err != nil {
		return nil, err
	}
	regular := containerNames(pod.Spec.Containers)
	names := slices.DeleteFunc(allContainerNames(pod), func(name string) bool { return !hasLog(StatusOf(pod, name), options.Previous) })
	if len(names) == 0 {
		names = regular // The server says why there is none.
	}
	var log []byte
	var gone []error
	for i, name := range names {
		// Each log starts on a new line, except that, as in kubernetes.core, nothing is put between two regular containers.
		endsMidLine := len(log) > 0 && !bytes.HasSuffix(log, []byte("\n"))
		bothRegular := i > 0 && slices.Contains(regular, name) && slices.Contains(regular, names[i-1])
		if endsMidLine && !bothRegular {
			log = append(log, '\n')
		}
		c.Name = name
		longer, err := c.appendLog(ctx, log, options, limit)
		switch {
		case errors.Is(err, ErrLogGone):
			gone = append(gone, err)
		case err != nil:
			return nil, err
		default:
			log = longer
		}
	}
	if len(gone) == len(names) {
		return nil, errors.Join(gone...)
	}
	for _, err := range gone {
		notice.Warn(ctx, "%v.", err)
	}
	for _, name := range regular {
		if !options.Previous && !slices.Contains(names, name) {
			notice.Warn(ctx, "Container %s of pod %s has not started, so it has no log.", name, c.Pod)
		}
	}
	return log, nil
}

// appendLog reads the container's log and appends it to log. It fails if the result would be longer than limit bytes.
func (c Container) appendLog(ctx context.Context, log []byte, options corev1.PodLogOptions, limit int) ([]byte, error) {
	options.Container = c.Name
	options.LimitBytes = new(int64(max(1, limit+1-len(log))))
	response := c.Client.Typed().CoreV1().Pods(c.Namespace).GetLogs(c.Pod, &options).Do(ctx)
	if err := response.Error(); err != nil {
		if missing, ok := errors.AsType[podNotFoundError](c.wrapNotFound(err)); ok {
			return nil, missing
		}
		return nil, fmt.Errorf("Unable to retrieve log from Pod due to: %w", err)
	}
	part, _ := response.Raw()
	switch {
	case IsLogGone(part):
		return nil, fmt.Errorf("Unable to retrieve log from Pod due to: %w of %s", ErrLogGone, c)
	case len(log)+len(part) > limit:
		return nil, fmt.Errorf("the log of %s passes the limit of %s; shorten it with tail_lines or since_seconds", c, formatSize(limit))
	}
	return append(log, part...), nil
}
