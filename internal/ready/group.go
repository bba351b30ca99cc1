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
	// last is the object as last seen, or nil if it is gone or has not been read.
	last  *unstructured.Unstructured
	state State
	took  time.Duration
	// err is the error that ended the wait.
	err error
	// readErr is a transient error that kept the object from being read at the deadline.
	readErr error
}

func (m *member) name() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}

func (m *member) ended() bool { return m.state.Phase != Pending || m.err != nil }

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// group is a set of members of one resource that share a watch.
type group struct {
	Waiter
	scope query.Selection
	// started is when the wait began, and formed is when the group was created. That is later if its members were slow to
	// appear.
	started, formed time.Time
	members         []*member
	byName          map[types.NamespacedName][]*member
	// listRejected is set once the server has rejected a list, after which the members are read one by one.
	listRejected bool
	// stop ends the watches when the last member has ended.
	stop func()

	mu      sync.Mutex // guards pending and the members' changing fields
	pending int
}

// newGroup returns an empty group for a wait that began at started.
func newGroup(w Waiter, scope query.Selection, started time.Time) *group {
	return &group{
		Waiter:  w,
		scope:   scope,
		started: started,
		formed:  time.Now(),
		byName:  map[types.NamespacedName][]*member{},
		stop:    func() {},
	}
}

// add makes a target a member of the group, and evaluates it at once if it is Known.
func (g *group) add(target Target) *member {
	m := &member{Target: target, state: newState(Pending, "it was not read in time")}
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

// update records a new version of a member's object, and evaluates it. A nil object is one that doesn't exist.
func (g *group) update(m *member, object *unstructured.Unstructured) {
	g.mutate(m, func() {
		// An object of the same name with another UID means that ours is gone.
		if m.last != nil && object != nil && m.last.GetUID() != "" && m.last.GetUID() != object.GetUID() {
			object = nil
		}
		if m.last != nil && object == nil && !g.Goal.Absent && !g.Goal.orGone {
			m.err = errDeleted
		}
		m.last = object
		m.state = g.evaluate(object)
	})
}

// fail ends a member's wait with an error.
func (g *group) fail(m *member, err error) {
	g.mutate(m, func() { m.err = err })
}

// mutate calls alter under the lock, unless the member's wait has ended. It stops the watches if that ends the last wait.
func (g *group) mutate(m *member, alter func()) {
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

// pendingMembers returns the members whose wait has not ended.
func (g *group) pendingMembers() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	var pending []*member
	for _, m := range g.members {
		if !m.ended() {
			pending = append(pending, m)
		}
	}
	return pending
}

// pendingCopies returns copies of the pending members, which are safe to read while the wait goes on.
func (g *group) pendingCopies() []member {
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
