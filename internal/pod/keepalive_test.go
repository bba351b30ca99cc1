package pod

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestKeepAliveIdleTimeout(t *testing.T) {
	for mayBlock, limit := range map[bool]time.Duration{false: time.Minute, true: 4 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			cut := make(chan struct{})
			alive := &keepAlive{mayBlock: mayBlock}
			stop := alive.start(func() { <-cut }, func() { close(cut) })
			<-cut
			stop()
			if waited := time.Since(began); waited != limit+pingAfter {
				t.Errorf("with mayBlock %t, the stream was cut after %s", mayBlock, waited)
			}
		})
	}
}
