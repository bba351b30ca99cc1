package child

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// MaxMemory is how many bytes this binary may hold while it runs as the engine's child.
const MaxMemory = 2 << 30

// LimitOwnMemory ends this process with a message once it holds more than limit bytes.
// It is for libraries that read downloads and expand YAML with no limit of their own.
func LimitOwnMemory(limit int64) {
	// Garbage is collected well before it could count.
	debug.SetMemoryLimit(limit / 4 * 3)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(20 * time.Millisecond) {
			metrics.Read(heap)
			if heap[0].Value.Uint64() > uint64(limit) {
				fmt.Fprintf(os.Stderr, "kubeplay: it needs more than the limit of %d MiB of memory; "+
					"look for a loop or a download that does not end, or for YAML aliases that multiply\n", limit>>20)
				os.Exit(1)
			}
		}
	}()
}
