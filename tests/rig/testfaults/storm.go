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

// Storm is a Front that injects a fault into one request in ten.
// Its seed fixes the series of faults, but not which request gets which.
type Storm struct {
	// Kubeconfig is the path of a kubeconfig that leads through the Storm, with a plugin that issues a new token each time.
	Kubeconfig string
	// SkipFault, if set before the first request, reports whether to skip a fault that was picked for a request.
	SkipFault func(r *http.Request, kind string) bool
	// OnRequest, if set before the first request, is called as each one arrives.
	OnRequest func()

	mu     sync.Mutex
	random *rand.Rand
	// expired has the Authorization headers that are rejected from now on.
	expired map[string]bool
	counts  map[string]int
	// writing counts the copies of each write that their client still waits for.
	writesInFlight map[string]int
	t              testing.TB
}

// NoFault is the key in Counts for the requests that got no fault.
const NoFault = "none"

// faultKinds are picked with equal probability. Few requests are watches, so half of a watch's faults are "expired watch" instead.
var faultKinds = []string{"reset before", "reset after", "429", "5xx", "stall", "expired token", "slow webhook", "slow link"}

// slowWebhookDelay is within a webhook's default limit of ten seconds.
const slowWebhookDelay = 7 * time.Second

// NewStorm starts a Storm.
func NewStorm(t testing.TB, seed uint64) *Storm {
	t.Helper()
	s := &Storm{
		random:         rand.New(rand.NewPCG(seed, 0)), //nolint:gosec // The series must be repeatable.
		expired:        map[string]bool{},
		counts:         map[string]int{},
		writesInFlight: map[string]int{},
		t:              t,
	}
	plugin := NewPlugin(t, `respond "{\"token\":\"storm-token-$RUN\"}"`)
	s.Kubeconfig = File(t, plugin.Dir, "kubeconfig", Kubeconfig("storm", NewFront(t, s.serve).Cluster(), plugin.User()))
	return s
}

// Counts returns how many requests have met each kind of fault.
func (s *Storm) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

// pickFault returns the fault for a request, and a random number that selects its variant. A token that has expired stays expired.
func (s *Storm) pickFault(r *http.Request) (kind string, variant int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := r.Header.Get("Authorization")
	if s.expired[token] {
		return "expired token", 0
	}
	kind = NoFault
	if s.random.IntN(10) == 0 {
		kind = faultKinds[s.random.IntN(len(faultKinds))]
		if r.URL.Query().Has("watch") && s.random.IntN(2) == 0 {
			kind = "expired watch"
		}
	}
	if s.SkipFault != nil && s.SkipFault(r, kind) {
		kind = NoFault
	}
	s.counts[kind]++
	s.expired[token] = kind == "expired token"
	return kind, s.random.IntN(1 << 16)
}

// serve is the Storm's Fault. In an odd variant of "5xx" or "stall", the cluster acts on the request before it fails.
func (s *Storm) serve(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
	if s.OnRequest != nil {
		s.OnRequest()
	}
	kind, variant := s.pickFault(r)
	odd := variant%2 == 1
	done := s.trackWrite(r)
	defer done()
	switch kind {
	case "reset before":
		panic(http.ErrAbortHandler)
	case "reset after":
		if odd {
			cluster.ServeHTTP(&cutWriter{ResponseWriter: w, limit: variant, always: true}, r)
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
		codes := []int32{500, 502, 503, 504}
		Reject(w, codes[variant/2%len(codes)], "the storm broke this request")
	case "stall":
		if odd {
			ServeWithoutResponse(r, cluster)
		}
		Stall(w, r, cluster)
	case "slow webhook":
		time.Sleep(slowWebhookDelay)
		cluster.ServeHTTP(w, r)
	case "slow link":
		cluster.ServeHTTP(Trickle(w, slowWebhookDelay), r)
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

// trackWrite fails the test if an identical write is already in flight, and its client has not given up on it.
// The write counts as in flight until done is called or its client disconnects.
func (s *Storm) trackWrite(r *http.Request) (done func()) {
	if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || r.Header.Get("Upgrade") != "" {
		return func() {}
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	write := r.Method + " " + r.URL.Path + " " + string(body)
	count := func(step int) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writesInFlight[write] += step
		return s.writesInFlight[write]
	}
	// A response reaches the client an instant before its handler returns.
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

// Stall sends no response for as long as the client waits.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// ServeWithoutResponse lets the cluster act on a request, and drops the response.
// A stream stays open long enough for its command to run.
func ServeWithoutResponse(r *http.Request, cluster http.Handler) {
	ctx := r.Context()
	if r.URL.Query().Has("watch") || r.Header.Get("Upgrade") != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
	}
	defer func() { _ = recover() }() // The relay aborts when a watch is cut.
	cluster.ServeHTTP(discardWriter{}, r.WithContext(ctx))
}

// discardWriter is a ResponseWriter that drops everything, also after a protocol upgrade.
type discardWriter struct{}

func (discardWriter) Header() http.Header            { return http.Header{} }
func (discardWriter) WriteHeader(int)                {}
func (discardWriter) Write(data []byte) (int, error) { return len(data), nil }

func (discardWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, peer := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, peer) }()
	return conn, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), nil
}

// CutStreams breaks a command's stream once more than limit bytes have passed one way.
func CutStreams(w http.ResponseWriter, limit int) http.ResponseWriter {
	return &cutWriter{ResponseWriter: w, limit: limit}
}

// cutWriter is a ResponseWriter that fails halfway through its first write, or closes an upgraded stream after limit bytes.
type cutWriter struct {
	http.ResponseWriter
	limit int
	// always breaks a shorter stream too, just before the command's exit status.
	always bool
}

func (w *cutWriter) Write(data []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(data[:len(data)/2])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	return 0, net.ErrClosed
}

func (w *cutWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffer, err := http.NewResponseController(w.ResponseWriter).Hijack()
	return &cutStream{Conn: conn, toRead: w.limit, toWrite: w.limit, always: w.always}, buffer, err
}

// cutStream is a connection that closes itself once it has read or written its allowance of bytes.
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
