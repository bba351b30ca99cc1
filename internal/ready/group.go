package ready

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/query"
)

// member is one target, and what is known of it so far.
type member struct {
	Target
	last  *unstructured.Unstructured
	state State
	took  time.Duration
	// err ended the wait. fault did not, but kept the object from being read at the deadline.
	err, fault error
}

func (m *member) name() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}

func (m *member) ended() bool { return m.state.Phase != Pending || m.err != nil }

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// group is the members that share a watch.
type group struct {
	Waiter
	scope query.Selection
	// The wait started before the group was formed if its members were slow to appear.
	started, formed time.Time
	members         []*member
	byName          map[types.NamespacedName][]*member
	unlistable      bool
	// stop ends the watches when the last member has ended.
	stop func()

	mu      sync.Mutex // guards pending and the members' changing fields
	pending int
}

func newGroup(w Waiter, scope query.Selection, started time.Time) *group {
	return &group{Waiter: w, scope: scope, started: started, formed: time.Now(), byName: map[types.NamespacedName][]*member{}, stop: func() {}}
}

func (g *group) add(target Target) *member {
	m := &member{Target: target, state: state(Pending, "it was not read in time")}
	g.mu.Lock()
	g.members = append(g.members, m)
	g.byName[m.name()] = append(g.byName[m.name()], m)
	g.pending++
	g.mu.Unlock()
	if target.Known != nil {
		g.update(m, target.Known)
	}
	return m
}

// update judges a member anew. A nil object is one that doesn't exist.
func (g *group) update(m *member, object *unstructured.Unstructured) {
	g.change(m, func() {
		// An object of the same name with another UID means that ours is gone.
		if m.last != nil && object != nil && m.last.GetUID() != "" && m.last.GetUID() != object.GetUID() {
			object = nil
		}
		if m.last != nil && object == nil && !g.Goal.Absent && !g.Goal.orGone {
			m.err = errDeleted
		}
		m.last = object
		m.state = g.judge(object)
	})
}

func (g *group) fail(m *member, err error) {
	g.change(m, func() { m.err = err })
}

// change alters a member unless its wait has ended.
func (g *group) change(m *member, alter func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.ended() {
		return
	}
	alter()
	if !m.ended() {
		return
	}
	m.took = time.Since(g.started)
	g.pending--
	if g.pending == 0 {
		g.stop()
	}
}

func (g *group) done() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pending == 0
}

// open returns the members whose wait goes on.
func (g *group) open() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	var open []*member
	for _, m := range g.members {
		if !m.ended() {
			open = append(open, m)
		}
	}
	return open
}

// pendingNow returns copies of the open members, which may be read while the wait goes on.
func (g *group) pendingNow() []member {
	g.mu.Lock()
	defer g.mu.Unlock()
	var pending []member
	for _, m := range g.members {
		if !m.ended() {
			pending = append(pending, *m)
		}
	}
	return pending
}

func (g *group) size() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.members)
}

func (g *group) lastSeen(m *member) *unstructured.Unstructured {
	g.mu.Lock()
	defer g.mu.Unlock()
	return m.last
}
