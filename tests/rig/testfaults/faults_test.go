package testfaults

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pickFaults returns the faults that a Storm with no server picks for 2,000 requests, each with the token that tokenOf gives it.
func pickFaults(seed uint64, tokenOf func(i int) string) (kinds []string) {
	s := &Storm{random: rand.New(rand.NewPCG(seed, 0)), expired: map[string]bool{}, counts: map[string]int{}}
	for i := range 2000 {
		request := &http.Request{URL: &url.URL{}, Header: http.Header{"Authorization": {tokenOf(i)}}}
		kind, _ := s.pickFault(request)
		kinds = append(kinds, kind)
	}
	return kinds
}

func TestPickFaultIsRepeatable(t *testing.T) {
	kinds := pickFaults(1, strconv.Itoa)
	if !slices.Equal(kinds, pickFaults(1, strconv.Itoa)) || slices.Equal(kinds, pickFaults(2, strconv.Itoa)) {
		t.Error("the seed does not decide the series of faults")
	}
	for _, kind := range faultKinds {
		if !slices.Contains(kinds, kind) {
			t.Errorf("%q was never picked", kind)
		}
	}
	if faults := slices.DeleteFunc(kinds, func(kind string) bool { return kind == NoFault }); len(faults) < 150 || len(faults) > 250 {
		t.Errorf("%d of 2000 requests got a fault, want about one in ten", len(faults))
	}
}

func TestPickFaultKeepsATokenExpired(t *testing.T) {
	kinds := pickFaults(1, func(int) string { return "same" })
	first := slices.Index(kinds, "expired token")
	if first < 0 || len(slices.Compact(kinds[first:])) != 1 {
		t.Errorf("the token expired at request %d, and was accepted later", first)
	}
}

func TestTrickleDelaysOnlyTheFirstWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := httptest.NewRecorder()
		writer := Trickle(recorder, 20*time.Second)
		body := strings.Repeat("x", 399)
		start := time.Now()
		for range 2 {
			_, err := writer.Write([]byte(body))
			Must(t, err)
			if took := time.Since(start); took != 20*time.Second {
				t.Errorf("the writes took %s on the fake clock, want 20s", took)
			}
		}
		if recorder.Body.String() != body+body {
			t.Errorf("%d bytes arrived", recorder.Body.Len())
		}
	})
}

func TestCutStreamsTruncatesAPlainResponse(t *testing.T) {
	recorder := httptest.NewRecorder()
	_, err := CutStreams(recorder, 100).Write([]byte("abcdef"))
	if !errors.Is(err, net.ErrClosed) || recorder.Body.String() != "abc" {
		t.Errorf("got %q, %v", recorder.Body, err)
	}
}
