package repos

import "helm.sh/helm/v4/pkg/cli"

// Facts holds what the tasks of a --check run would have done on this machine. Its values reach no disk as plain text.
type Facts interface {
	// PredictFact notes a value for later tasks.
	PredictFact(key string, value any)
	// PredictedFact decodes the value that was last noted for a key, and reports whether there is one.
	PredictedFact(key string, into any) bool
}

// Predicted returns a repository as the earlier tasks of a --check run would have left it, which is nil if they would have
// removed it. It reports false if they would not have changed it. facts may be nil.
func Predicted(facts Facts, name string) (entry *Entry, found bool) {
	found = facts != nil && facts.PredictedFact(factKey(name), &entry)
	return entry, found
}

// predict notes a dry run's change for later tasks.
func (l List) predict(name string, change Change) {
	if l.Facts != nil && change.Changed() {
		l.Facts.PredictFact(factKey(name), change.After)
	}
}

// factKey returns the key for a repository in the list that the task's environment selects.
func factKey(name string) string {
	return "Helm repository " + name + " in " + cli.New().RepositoryConfig
}
