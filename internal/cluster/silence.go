package cluster

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"kubeplay/internal/cluster/credential"
)

// maxCopies bounds the copies of a request that are out at one time, to spare a server that is only slow.
const maxCopies = 3

// sendPastSilence sends a copy of a repeatable request that meets silence, and takes the first answer.
// The earlier ones stay out, so that a slow server still has all of the request timeout.
func (t *transport) sendPastSilence(ctx context.Context, call *call, proof *credential.Credential) outcome {
	if call.runsSomething() || !call.repeatable() {
		return t.send(ctx, call, proof)
	}
	type attempt struct {
		cancel context.CancelFunc
		result outcome
	}
	var answering atomic.Int32
	out, ended := map[*attempt]bool{}, make(chan *attempt, maxCopies)
	start := func() {
		ctx, cancel := context.WithCancel(ctx)
		a := &attempt{cancel: cancel}
		out[a] = true
		go func() {
			a.result = t.send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { answering.Add(1) }}), call, proof)
			ended <- a
		}()
	}
	defer func() {
		for a := range out {
			a.cancel()
		}
	}()
	ticker := time.NewTicker(max(t.client.Patience(), time.Millisecond))
	defer ticker.Stop()
	for start(); ; {
		select {
		case <-ticker.C:
			if answering.Load() == 0 && len(out) < maxCopies {
				t.noteLostAnswer(ctx, call)
				start()
			}
		case a := <-ended:
			// The winner's context ends with the caller's, since its body may be a stream.
			delete(out, a)
			if len(out) == 0 || !call.mayRetry(a.result, classify(a.result, true)) {
				return a.result
			}
			answering.Store(0)
		}
	}
}
