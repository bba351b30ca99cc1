package apply

import (
	"context"
	"fmt"
	"strings"

	"kubeplay/internal/apply/quirks"
)

// checkNothingDiscarded fails each object that was created without a part of its definition.
// It comes after all writes, since a later one may supply that part, as an ImageStream does its tags' labels.
func (a *Applier) checkNothingDiscarded(ctx context.Context, items []*Item) {
	for _, it := range items {
		kind := quirks.Of(it.Definition)
		created := it.Err == nil && it.After != nil && it.before == nil && !a.DryRun
		if !created || len(kind.Discarded(it.Definition, it.Object)) == 0 {
			continue
		}
		live := it.Object
		it.liveIsCurrent = false
		if a.read(ctx, it) == nil && it.Live != nil {
			live = it.Live
		}
		if fields := kind.Discarded(it.Definition, live); len(fields) > 0 {
			cause := fmt.Errorf("it was created, but the server discarded %s", strings.Join(fields, ", "))
			it.Err = Failure(a.createVerb(), it.Title(), cause, kind.MetadataRemedy)
		}
	}
}
