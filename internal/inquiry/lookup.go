package inquiry

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/auscult/auscult/internal/diagnose"
)

// mostKeys bounds one kind of fact, since a host's own text can suggest any number of leads.
const mostKeys = 20000

// batch makes a lookup whose keys are fetched together. A key that get leaves out is out of reach, and
// get's error is the gap.
func batch[K comparable, V any](q *inquiry, what string, get func(context.Context, []K) (map[K]V, error)) diagnose.Lookup[K, V] {
	return lookup(q, what, mostKeys, get)
}

// single makes a lookup whose keys are each fetched alone, though at the same time.
func single[K comparable, V any](q *inquiry, what string, get func(context.Context, K) (V, error)) diagnose.Lookup[K, V] {
	return lookup(q, what, 1, func(ctx context.Context, keys []K) (map[K]V, error) {
		value, err := get(ctx, keys[0])
		if err != nil {
			return nil, err
		}
		return map[K]V{keys[0]: value}, nil
	})
}

// fact makes a fact that has no key.
func fact[V any](q *inquiry, what string, get func(context.Context) (V, error)) diagnose.Fact[V] {
	only := single(q, what, func(ctx context.Context, _ struct{}) (V, error) { return get(ctx) })
	return func() (V, bool) { return only(struct{}{}) }
}

func lookup[K comparable, V any](q *inquiry, what string, atOnce int, get func(context.Context, []K) (map[K]V, error)) diagnose.Lookup[K, V] {
	known, pending := map[K]V{}, map[K]bool{} // pending is false once a key was fetched
	var wanted []K
	q.sources = append(q.sources, func(ctx context.Context) {
		for keys := range slices.Chunk(wanted, atOnce) {
			done := func() {
				for _, key := range keys {
					pending[key] = false
				}
			}
			q.start(ctx, what, done, func(ctx context.Context) func() {
				values, err := get(ctx, keys)
				return func() {
					q.host.Missed(what, err)
					maps.Copy(known, values)
					done()
				}
			})
		}
		wanted = nil
	})
	return func(key K) (V, bool) {
		value, ok := known[key]
		if ok {
			return value, true
		}
		waiting, asked := pending[key]
		if !asked && len(pending) < mostKeys {
			pending[key], waiting, wanted = true, true, append(wanted, key)
		}
		if waiting {
			q.facts.Tally.Pending++
		} else {
			q.facts.Tally.Failed++
		}
		return value, false
	}
}

// needs makes a lookup wait for a fact, which its fetches may then read from into.
func needs[K comparable, V, N any](first diagnose.Fact[N], into *atomic.Pointer[N], then diagnose.Lookup[K, V]) diagnose.Lookup[K, V] {
	return func(key K) (none V, _ bool) {
		value, ok := first()
		if !ok {
			return none, false
		}
		into.CompareAndSwap(nil, &value)
		return then(key)
	}
}

// keyed pairs keys with the values that came in their order.
func keyed[K comparable, V any](keys []K, values []V) map[K]V {
	m := make(map[K]V, len(values))
	for i, v := range values[:min(len(values), len(keys))] {
		m[keys[i]] = v
	}
	return m
}
