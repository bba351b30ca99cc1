package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func stamped(offset time.Duration, text string) string {
	return epoch.Add(offset).Format("2006-01-02T15:04:05.000000000Z07:00") + " " + text
}

// stream is one response of a node. It ends with err, or with the end of the log if that is nil.
type stream struct {
	text string
	err  error
	// hangs leaves the stream open, and unopened fails the request with err.
	hangs, unopened bool
}

// followStreams follows a container that ends before the last of the streams.
func followStreams(t *testing.T, limit int, streams ...stream) (log string, truncated bool, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		nearEnd := make(chan struct{})
		reachEnd := sync.OnceFunc(func() { close(nearEnd) })
		open := func(ctx context.Context, _ *corev1.PodLogOptions) (io.ReadCloser, error) {
			next := streams[0]
			if len(streams) > 1 {
				streams = streams[1:]
			}
			if len(streams) == 1 {
				reachEnd()
			}
			if next.unopened {
				return nil, next.err
			}
			reader, writer := io.Pipe()
			go func() {
				_, _ = io.WriteString(writer, next.text)
				if next.hangs {
					<-ctx.Done()
				}
				_ = writer.CloseWithError(errors.Join(next.err, ctx.Err()))
			}()
			return reader, nil
		}
		f := follow(t.Context(), open, limit, false)
		<-nearEnd
		var text []byte
		text, truncated, err = f.finish(t.Context(), false)
		log = string(text)
	})
	return log, truncated, err
}

func TestFollower(t *testing.T) {
	one := stamped(0, "one\n")
	two := stamped(time.Minute, "two\n")
	three := stamped(2*time.Minute, "three\n")
	gone := stream{unopened: true, err: apierrors.NewNotFound(corev1.Resource("pods"), "a")}
	forbidden := stream{unopened: true, err: apierrors.NewForbidden(corev1.Resource("pods/log"), "a", errors.New("no"))}
	part := strings.Repeat("x", 4*partSize)
	for name, c := range map[string]struct {
		streams       []stream
		want, wantErr string
	}{
		"rotated after it was followed": {streams: []stream{{text: one + two}, {text: three}}, want: "one\ntwo\nthree\n"},
		"the pod is deleted":            {streams: []stream{{text: one + two}, gone}, want: "one\ntwo\n"},
		"an empty log of a deleted pod": {streams: []stream{{}, gone}},
		"no final newline": {
			streams: []stream{{text: one + stamped(1, "50%")}, {text: one + stamped(1, "50%")}}, want: "one\n50%",
		},
		"broken in a line": {
			streams: []stream{{text: one + two[:len(two)-2], err: io.ErrUnexpectedEOF}, {text: one + two}}, want: "one\ntwo\n",
		},
		"a stream that stalls": {streams: []stream{{text: one, hangs: true}, {text: two}, {text: two}}, want: "one\ntwo\n"},
		"the node's own errors": {
			streams: []stream{
				{text: one + "failed to create fsnotify watcher"}, {text: one + two}, {text: "unable to retrieve container logs"},
			},
			want: "one\ntwo\n",
		},
		"a node with no timestamps": {streams: []stream{{text: "a\n"}, {text: "a\nb\n"}}, want: "a\nb\n"},
		"timestamps inside a long line": {
			streams: []stream{{}, {text: stamped(0, part) + stamped(1, part) + stamped(2, "end\n")}}, want: part + part + "end\n",
		},
		"the container's own timestamp": {
			streams: []stream{{}, {text: stamped(1, part) + stamped(0, "end\n")}}, want: part + stamped(0, "end\n"),
		},
		"rotated while the stream was broken": {
			streams: []stream{{text: one, err: io.ErrUnexpectedEOF}, {text: three}}, want: "one\nthree\n", wantErr: "rotated",
		},
		"broken, and then deleted": {
			streams: []stream{{text: one, err: io.ErrUnexpectedEOF}, gone}, want: "one\n", wantErr: "unexpected EOF",
		},
		"removed by the node": {
			streams: []stream{{text: "unable to retrieve container logs for containerd://0a"}}, wantErr: "no longer has",
		},
		"forbidden":              {streams: []stream{forbidden}, wantErr: "forbidden"},
		"a node that stays down": {streams: []stream{{unopened: true, err: iotest.ErrTimeout}}, wantErr: "timeout"},
	} {
		got, truncated, err := followStreams(t, 1<<20, c.streams...)
		if got != c.want || truncated || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got %.80q, %v, %v; want %.80q, %q", name, got, truncated, err, c.want, c.wantErr)
		}
	}
}

func TestFollowerTruncatesToLimit(t *testing.T) {
	got, truncated, err := followStreams(t, 6, stream{}, stream{text: stamped(0, "one\n") + stamped(1, "two\n")})
	if got != "e\ntwo\n" || !truncated || err != nil {
		t.Errorf("got %q, %v, %v", got, truncated, err)
	}
}

// Timestamps repeat and step back a little, as those of stdout and stderr do.
func TestTranscriptDeduplicatesResumedStreams(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var offsets []time.Duration
		var want strings.Builder
		var now time.Duration
		for i := range 60 {
			now += time.Duration(random.IntN(4)) * 300 * time.Millisecond
			offsets = append(offsets, now-time.Duration(random.IntN(2))*100*time.Millisecond)
			fmt.Fprintln(&want, i)
		}
		joined := transcript{limit: 1 << 20}
		for attempt := range 8 {
			var text string
			for i, offset := range offsets {
				if !epoch.Add(offset).Before(joined.resumeTime()) {
					text += stamped(offset, fmt.Sprintln(i))
				}
			}
			if attempt < 7 {
				text = text[:random.IntN(len(text)/2+1)]
			}
			joined.resume()
			for line := range strings.Lines(text) {
				joined.add([]byte(line))
			}
		}
		if got := string(joined.log()); got != want.String() {
			t.Fatalf("seed %d: got %q", seed, got)
		}
	}
}
