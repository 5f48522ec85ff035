package pattern

// table finds a group by its key. Keys are hashes already, which makes it much quicker than a map.
type table [4 * maxGroups]struct {
	key   uint64
	group *group
}

// slot is where a key is, or would go. There is always room: two merged miners fill half of it.
func (t *table) slot(key uint64) int {
	i := int(key % uint64(len(t)))
	for t[i].group != nil && t[i].key != key {
		i = (i + 1) % len(t)
	}
	return i
}

func (t *table) get(key uint64) *group { return t[t.slot(key)].group }

func (t *table) put(g *group) {
	i := t.slot(g.key())
	t[i].key, t[i].group = g.key(), g
}
