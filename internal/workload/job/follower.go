package job

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod"
)

const (
	// idleTimeout is how long a stream may bring nothing before it is opened anew. A proxy may have dropped it,
	// and a node before Kubernetes 1.29 stops at a rotation: https://github.com/kubernetes/kubernetes/issues/115701.
	idleTimeout = 20 * time.Second
	reopenPause = time.Second
	// finalAttempts is how often the last read is tried.
	finalAttempts = 3
)

var errIdle = errors.New("the log's stream was idle")

// openLog opens a stream of one container's log.
type openLog func(context.Context, *corev1.PodLogOptions) (io.ReadCloser, error)

// follower collects one container's log while it runs, since rotation or the pod's deletion may remove the log later.
type follower struct {
	open       openLog
	transcript transcript
	// err says why the log may lack a part.
	err error

	// ended is closed when the container is known to have stopped.
	ended chan struct{}
	// markEnded closes ended. It may be called more than once.
	markEnded func()
	cancel    context.CancelFunc
	// finished is closed when run has returned.
	finished chan struct{}
}

// follow starts a follower. It runs until the container has ended and its log is read, or until it is stopped.
func follow(ctx context.Context, open openLog, limit int, hasEnded bool) *follower {
	f := &follower{open: open, transcript: transcript{limit: limit}, ended: make(chan struct{}), finished: make(chan struct{})}
	f.markEnded = sync.OnceFunc(func() { close(f.ended) })
	if hasEnded {
		f.markEnded()
	}
	ctx, f.cancel = context.WithCancel(ctx)
	go func() {
		defer close(f.finished)
		f.run(ctx)
	}()
	return f
}

// run reads the log into the transcript, and reopens the stream whenever it ends. Once the container has stopped, it reads the rest
// without following, in up to finalAttempts tries. It gives up if the pod is gone, or its log is forbidden.
func (f *follower) run(ctx context.Context) {
	// broken is the error of the last stream, if that did not reach the end of what was written.
	var broken error
	everOpened := false
	for attempt := 0; attempt < finalAttempts && ctx.Err() == nil; {
		isFinal := parallel.IsClosed(f.ended)
		hadLines := !f.transcript.latest.IsZero()
		opened, err := f.read(ctx, !isFinal)
		// A resumed stream repeats the last lines, unless they have been rotated away.
		if opened && broken != nil && hadLines && !f.transcript.overlapped {
			f.err = errors.New("its stream broke, and the node rotated the log meanwhile")
		}
		everOpened = everOpened || opened
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errIdle) && !isFinal:
			broken = nil
			continue
		case opened || !everOpened:
			broken = err
		}
		isComplete := isFinal && err == nil
		if isComplete || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			break
		}
		f.pause(ctx, isFinal)
		if isFinal {
			attempt++
		}
	}
	f.err = errors.Join(f.err, broken)
}

// pause waits before the next stream is opened. Unless the last read has begun, it returns as soon as the container stops.
func (f *follower) pause(ctx context.Context, isFinal bool) {
	ended := f.ended
	if isFinal {
		ended = nil
	}
	select {
	case <-ctx.Done():
	case <-ended:
	case <-time.After(reopenPause):
	}
}

// read opens one stream and adds its lines to the transcript. It returns errIdle if nothing arrives for idleTimeout.
func (f *follower) read(ctx context.Context, follow bool) (opened bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	options := &corev1.PodLogOptions{Follow: follow, Timestamps: true}
	if since := f.transcript.resumeTime(); !since.IsZero() {
		options.SinceTime = &metav1.Time{Time: since}
	}
	stream, err := f.open(ctx, options)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	f.transcript.resume()

	idle := time.AfterFunc(idleTimeout, func() { cancel(errIdle) })
	defer idle.Stop()
	lines := bufio.NewScanner(idleResetReader{stream, idle})
	lines.Buffer(make([]byte, 64<<10), f.transcript.limit+stampSize)
	lines.Split(splitAfterNewline)
	for lines.Scan() {
		f.transcript.add(lines.Bytes())
	}
	if errors.Is(context.Cause(ctx), errIdle) {
		return true, errIdle
	}
	return true, lines.Err()
}

// finish returns the log once it is read to its end. For a container that still runs, that is the end so far.
func (f *follower) finish(ctx context.Context, stillRuns bool) (log []byte, truncated bool, err error) {
	if stillRuns {
		f.stop()
		_, err = f.read(ctx, false)
	} else {
		f.markEnded()
		<-f.finished
	}
	log = f.transcript.log()
	if pod.IsLogGone(log) {
		return nil, false, pod.ErrLogGone
	}
	return log, f.transcript.truncated, errors.Join(f.err, err)
}

func (f *follower) stop() {
	f.cancel()
	<-f.finished
}

// idleResetReader restarts the idle timer after each read.
type idleResetReader struct {
	io.Reader
	idle *time.Timer
}

func (r idleResetReader) Read(buffer []byte) (int, error) {
	defer r.idle.Reset(idleTimeout)
	return r.Reader.Read(buffer)
}

// splitAfterNewline is bufio.ScanLines, but keeps each line's ending.
func splitAfterNewline(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, _, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		return 0, nil, err
	}
	return advance, data[:advance], err
}
