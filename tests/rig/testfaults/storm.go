package testfaults

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// Storm is a Front that spoils one request in ten. Its seed fixes the series of faults, but not which request meets which.
type Storm struct {
	// Kubeconfig is the path of one that leads through the Storm, with a plugin that gives a new token each time.
	Kubeconfig string
	// Spares, if set before the first request, says which of the faults that are drawn are not dealt.
	Spares func(r *http.Request, kind string) bool
	// OnRequest, if set before the first request, is called as each one arrives.
	OnRequest func()

	mu      sync.Mutex
	random  *rand.Rand
	expired map[string]bool
	counts  map[string]int
	// writing counts the copies of each write that their client still waits for.
	writing map[string]int
	t       testing.TB
}

// Unharmed is what Counts calls a request that met no fault.
const Unharmed = "none"

// All kinds are as likely. Few requests are watches, so half of their faults are of their own kind instead.
var faultKinds = []string{"reset before", "reset after", "429", "5xx", "stall", "expired token", "slow webhook", "slow link"}

// slowWebhook is within a webhook's default limit of ten seconds.
const slowWebhook = 7 * time.Second

// NewStorm starts a Storm.
func NewStorm(t testing.TB, seed uint64) *Storm {
	t.Helper()
	s := &Storm{random: rand.New(rand.NewPCG(seed, 0)), expired: map[string]bool{}, counts: map[string]int{}} //nolint:gosec // It must repeat.
	s.writing = map[string]int{}
	s.t = t
	plugin := NewPlugin(t, `answer "{\"token\":\"storm-token-$RUN\"}"`)
	s.Kubeconfig = File(t, plugin.Dir, "kubeconfig", Kubeconfig("storm", NewFront(t, s.serve).Cluster(), plugin.User()))
	return s
}

// Counts returns how many requests have met each kind of fault.
func (s *Storm) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

// draw returns a request's fault, and a number that picks its variant.
func (s *Storm) draw(r *http.Request) (kind string, variant int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := r.Header.Get("Authorization")
	if s.expired[token] {
		return "expired token", 0
	}
	kind = Unharmed
	if s.random.IntN(10) == 0 {
		kind = faultKinds[s.random.IntN(len(faultKinds))]
		if r.URL.Query().Has("watch") && s.random.IntN(2) == 0 {
			kind = "expired watch"
		}
	}
	if s.Spares != nil && s.Spares(r, kind) {
		kind = Unharmed
	}
	s.counts[kind]++
	s.expired[token] = kind == "expired token"
	return kind, s.random.IntN(1 << 16)
}

func (s *Storm) serve(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
	if s.OnRequest != nil {
		s.OnRequest()
	}
	kind, variant := s.draw(r)
	odd := variant%2 == 1
	defer s.watchForACopy(r)()
	switch kind {
	case "reset before":
		panic(http.ErrAbortHandler)
	case "reset after":
		if odd {
			cluster.ServeHTTP(&cutAnswer{w, variant, true}, r)
		} else {
			ServeWithoutResponse(r, cluster)
		}
		panic(http.ErrAbortHandler)
	case "429":
		w.Header().Set("Retry-After", "1")
		Reject(w, http.StatusTooManyRequests, "Too many requests, please try again later.")
	case "5xx":
		if odd {
			ServeWithoutResponse(r, cluster)
		}
		Reject(w, []int32{500, 502, 503, 504}[variant/2%4], "the storm broke this request")
	case "stall":
		if odd {
			ServeWithoutResponse(r, cluster)
		}
		Stall(w, r, cluster)
	case "slow webhook":
		time.Sleep(slowWebhook)
		cluster.ServeHTTP(w, r)
	case "slow link":
		cluster.ServeHTTP(Trickle(w, slowWebhook), r)
	case "expired token":
		Reject(w, http.StatusUnauthorized, "Unauthorized")
	case "expired watch":
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure",`+
			`"reason":"Expired","code":410,"message":"too old resource version"}}`)
	default:
		cluster.ServeHTTP(w, r)
	}
}

// watchForACopy fails the test if the same write is in flight already, and its client has not given up on it.
func (s *Storm) watchForACopy(r *http.Request) (done func()) {
	if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || r.Header.Get("Upgrade") != "" {
		return func() {}
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	write := r.Method + " " + r.URL.Path + " " + string(body)
	count := func(step int) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writing[write] += step
		return s.writing[write]
	}
	// An answer reaches the client an instant before its handler returns.
	if count(1) > 1 {
		time.Sleep(time.Second)
		if count(0) > 1 {
			s.t.Errorf("two copies of a write are in flight: %.200s", write)
		}
	}
	done = sync.OnceFunc(func() { count(-1) })
	context.AfterFunc(r.Context(), done)
	return done
}

// Stall gives no answer for as long as the client waits.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// ServeWithoutResponse lets the cluster act on a request, and drops the answer. A stream stays open long enough for its command to run.
func ServeWithoutResponse(r *http.Request, cluster http.Handler) {
	ctx := r.Context()
	if r.URL.Query().Has("watch") || r.Header.Get("Upgrade") != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
	}
	defer func() { _ = recover() }() // The relay aborts when a watch is cut.
	cluster.ServeHTTP(unheard{}, r.WithContext(ctx))
}

type unheard struct{}

func (unheard) Header() http.Header            { return http.Header{} }
func (unheard) WriteHeader(int)                {}
func (unheard) Write(data []byte) (int, error) { return len(data), nil }

func (unheard) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	return near, bufio.NewReadWriter(bufio.NewReader(near), bufio.NewWriter(near)), nil
}

// CutStreams breaks a command's stream once more than limit bytes have passed one way.
func CutStreams(w http.ResponseWriter, limit int) http.ResponseWriter {
	return &cutAnswer{ResponseWriter: w, limit: limit}
}

// cutAnswer breaks off half way through an answer's first part, or a stream after limit bytes.
type cutAnswer struct {
	http.ResponseWriter
	limit int
	// always breaks a shorter stream too, just before the command's exit status.
	always bool
}

func (w *cutAnswer) Write(data []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(data[:len(data)/2])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	return 0, net.ErrClosed
}

func (w *cutAnswer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffer, err := http.NewResponseController(w.ResponseWriter).Hijack()
	return &cutStream{Conn: conn, toRead: w.limit, toWrite: w.limit, always: w.always}, buffer, err
}

type cutStream struct {
	net.Conn
	toRead, toWrite int
	always          bool
}

func (c *cutStream) Read(data []byte) (int, error) {
	if c.toRead <= 0 {
		_ = c.Close()
	}
	count, err := c.Conn.Read(data)
	c.toRead -= count
	return count, err
}

func (c *cutStream) Write(data []byte) (int, error) {
	if c.toWrite <= 0 || c.always && bytes.Contains(data, []byte(`"status":"`)) {
		_ = c.Close()
	}
	c.toWrite -= len(data)
	return c.Conn.Write(data)
}
