package cluster

import (
	"crypto/sha256"
	"sync"

	"k8s.io/utils/lru"
)

type cacheKey = [sha256.Size]byte

// digest hashes the concatenated parts into a cache key.
func digest(parts ...[]byte) cacheKey {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return cacheKey(hash.Sum(nil))
}

// lruCache is a cache that evicts the least recently used value. It is safe for concurrent use.
type lruCache[T any] struct {
	mu     sync.Mutex
	values *lru.Cache
}

// newLRUCache returns a cache for size values. onEvict may be nil.
func newLRUCache[T any](size int, onEvict func(T)) *lruCache[T] {
	return &lruCache[T]{values: lru.NewWithEvictionFunc(size, func(_ lru.Key, value any) {
		if value, ok := value.(T); ok && onEvict != nil {
			onEvict(value)
		}
	})}
}

// getOrBuild returns the cached value, or builds and caches it. It holds the lock meanwhile, so each value is built only once.
func (c *lruCache[T]) getOrBuild(key cacheKey, build func() (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, _ := c.values.Get(key)
	if value, ok := cached.(T); ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		c.values.Add(key, value)
	}
	return value, err
}
