package stream

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod"
)

const (
	// maxIdle is how many streams are kept open between commands, for all containers together.
	maxIdle = 256
	// maxIdleAlike is how many of them may have the same key. Many forks that delegate to one container would otherwise each leave
	// a Python in its memory. It is Ansible's default number of forks.
	maxIdleAlike = 5
	// frozenAfter is how long an idle stream may take to respond to a ping.
	frozenAfter = 3 * time.Second
)

// Pool keeps streams open between commands. Its zero value is ready to use, and it is safe for concurrent use.
type Pool struct {
	mu   sync.Mutex
	idle []idleStream
	// unavailable holds the far ends that have failed to start, until their Lifetime has passed.
	unavailable map[key]bool
}

// idleStream is a stream that no command is using.
type idleStream struct {
	*stream
	key key
	// expiry closes the stream at the end of its lifetime.
	expiry *time.Timer
}

// key identifies the streams that can stand in for each other.
type key struct {
	// user stands for the server and the credentials, since a stream has the permissions of whoever opened it.
	user     any
	farEnd   string
	lifetime time.Duration
}

// Target is a container whose commands may use the streams of a pool.
type Target struct {
	Pool      *Pool
	Container pod.Container
	// Instance tells this run of the container from earlier ones of the same name. It is empty if that is not known.
	Instance string
	// Directory is the container's working directory as its pod names it, which may be a link. It is empty if the pod names none.
	Directory string
	// Lifetime is how long after its start a stream may be given a command. The server checks permissions only at the start,
	// so this is how long a revoked permission may go on working. With zero, no stream is used.
	Lifetime time.Duration
}

// farEnd describes the process at the other end of a stream.
type farEnd struct {
	argv []string
	// program returns what the far end reads first.
	program func() string
	// ping is a request that runs no command. Its status is 0 if the far end can work.
	ping request
	// launcher, unless nil, is the shell that may hand its stream over to this far end.
	launcher *Shell
}

// greeting is the first request to a far end: its program and a ping.
func (f farEnd) greeting(marker string) []byte { return append([]byte(f.program()), f.ping(marker)...) }

// keyOf returns the key of the target's streams to a far end.
func (t Target) keyOf(f farEnd) key {
	c := t.Container
	farEnd := fmt.Sprintf("%q", append([]string{c.Namespace, c.Pod, c.Name, t.Instance}, f.argv...))
	return key{user: c.Client.UserKey(), farEnd: farEnd, lifetime: t.Lifetime}
}

// acquire returns a stream that only the caller uses, until it calls release. It returns nil if the far end can't be started.
// No command has been sent then, so the caller can run it by an exec of its own, which also reports any error in the usual way.
func (t Target) acquire(ctx context.Context, f farEnd) *stream {
	k := t.keyOf(f)
	s, available := t.Pool.take(k, t.Lifetime)
	// A stream may stay open, and frozen, when its pod is replaced (kubernetes/kubernetes#129144).
	if s != nil && s.awaitGreeting(ctx) && (t.Instance != "" || s.responds(ctx, f.ping, frozenAfter)) {
		return s
	}
	if !available {
		return nil
	}
	if f.launcher != nil {
		if s := f.launcher.handOver(ctx, f); s != nil {
			return s
		}
	}
	if s := t.open(f); s.awaitGreeting(ctx) {
		return s
	}
	if ctx.Err() == nil {
		t.Pool.markUnavailable(k)
	}
	return nil
}

// open starts a far end and greets it, without waiting for either. Call awaitGreeting before sending a request.
func (t Target) open(f farEnd) *stream {
	s := start(t.Container, f.argv)
	go func() {
		defer close(s.greeted)
		s.works = s.responds(context.Background(), f.greeting, t.Container.Client.RequestTimeout())
	}()
	return s
}

// release hands a stream back after its command has ended.
func (t Target) release(f farEnd, s *stream) {
	s.used = true
	t.Pool.put(t.keyOf(f), s)
}

// take removes an open stream that is younger than maxAge from the pool, or returns nil.
// available is false if a new one should not be started either.
func (p *Pool) take(k key, maxAge time.Duration) (_ *stream, available bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(s idleStream) bool {
		return s.key == k && !parallel.IsClosed(s.ended) && time.Since(s.opened) < maxAge
	})
	if i < 0 {
		return nil, k.lifetime > 0 && !p.unavailable[k]
	}
	found := p.idle[i]
	found.expiry.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return found.stream, true
}

// put adds a stream to the pool for the rest of its lifetime, or closes it if the pool is full.
func (p *Pool) put(k key, s *stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	alike := 0
	for _, idle := range p.idle {
		if idle.key == k && !parallel.IsClosed(idle.ended) {
			alike++
		}
	}
	if len(p.idle) >= maxIdle || alike >= maxIdleAlike {
		go s.close()
		return
	}
	expire := func() { p.closeIdle(func(idle idleStream) bool { return idle.stream == s }) }
	p.idle = append(p.idle, idleStream{stream: s, key: k, expiry: time.AfterFunc(k.lifetime-time.Since(s.opened), expire)})
}

// Close closes the idle streams to a container, so that its next command starts a new one.
func (p *Pool) Close(c pod.Container) {
	p.closeIdle(func(s idleStream) bool {
		other := s.container
		return other.Client.Host() == c.Client.Host() && other.Namespace == c.Namespace && other.Pod == c.Pod && other.Name == c.Name
	})
}

// closeIdle takes the streams that match out of the pool, and closes them in the background.
func (p *Pool) closeIdle(matches func(idleStream) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(s idleStream) bool {
		if !matches(s) {
			return false
		}
		s.expiry.Stop()
		go s.close()
		return true
	})
}

// markUnavailable keeps the pool from starting a far end again for one lifetime.
func (p *Pool) markUnavailable(k key) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unavailable == nil {
		p.unavailable = map[key]bool{}
	}
	p.unavailable[k] = true
	time.AfterFunc(k.lifetime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.unavailable, k)
	})
}
