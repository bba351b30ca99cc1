package cluster

import (
	"crypto/sha256"
	"sync"

	"k8s.io/utils/lru"
)

type key = [sha256.Size]byte

func digest(parts ...[]byte) key {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return key(hash.Sum(nil))
}

// lruCache keeps the values that were used last, and makes each only once.
type lruCache[T any] struct {
	mu     sync.Mutex
	values *lru.Cache
}

func newLRUCache[T any](size int, dropped func(T)) *lruCache[T] {
	return &lruCache[T]{values: lru.NewWithEvictionFunc(size, func(_ lru.Key, value any) {
		if value, ok := value.(T); ok && dropped != nil {
			dropped(value)
		}
	})}
}

func (r *lruCache[T]) get(k key, build func() (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept, _ := r.values.Get(k)
	if value, ok := kept.(T); ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		r.values.Add(k, value)
	}
	return value, err
}
