package stream

import (
	"crypto/sha256"
	"slices"
)

// archiveSlots is how many archives a resident Python keeps. Most are under 200 kB.
const archiveSlots = 16

// sentArchives tracks which archive is in each slot of a resident Python, so that a module's code is sent only once.
// Its zero value stands for a Python that has just started.
type sentArchives struct {
	digests [archiveSlots][sha256.Size]byte
	// next is the slot for the next new archive. Once all are full, it holds the oldest.
	next int
}

// slotFor returns the slot that has the archive. If none has, it gives the archive a slot, and the caller must send it there.
func (s *sentArchives) slotFor(archive []byte) (slot int, alreadySent bool) {
	digest := sha256.Sum256(archive)
	if found := slices.Index(s.digests[:], digest); found >= 0 {
		return found, true
	}
	slot = s.next
	s.digests[slot] = digest
	s.next = (slot + 1) % archiveSlots
	return slot, false
}
