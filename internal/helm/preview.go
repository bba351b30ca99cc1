package helm

import (
	"context"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/predict"
)

// startPreview returns a dryRun whose changes the later tasks of a --check run see. From then on, the session cannot write.
func (s *Session) startPreview() *dryRun {
	s.getter.previewing.Store(true)
	overlay := predict.Of(s.kube.cluster)
	return &dryRun{session: s, overlay: overlay, earlierMayAffect: overlay.MayAffectSoFar()}
}

// Preview returns the revision that Deploy would make, and an error if the server rejects a dry run of its objects.
// It changes nothing. Changes then lists what Deploy would do.
func (s *Session) Preview(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	next, err := s.preview(ctx, plan, desired)
	s.warnOfStaleCRDs(ctx, plan, desired, next)
	return next, err
}

// preview takes the steps of deploy in the same order.
func (s *Session) preview(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	run := s.startPreview()
	run.takeOwnership = desired.TakeOwnership
	var err error
	switch {
	case desired.CRDs == UpdateCRDs:
		err = run.updateCRDs(ctx, plan, desired)
	case desired.CRDs == InstallCRDs && plan.Action == Install:
		err = run.installCRDs(ctx, plan.chart)
	}
	switch {
	case err != nil:
		return nil, err
	case plan.Action == Keep:
		return plan.Last, nil
	case plan.Action == Install:
		return s.previewInstall(ctx, run, plan, desired)
	}
	next, err := s.nextRevision(ctx, plan, desired)
	if err != nil {
		return nil, err
	}
	if err := s.checkNoCRDMoved(ctx, plan, next); err != nil {
		return nil, err
	}
	current, err := s.upgradeBase(plan.Last)
	if err != nil {
		return nil, err
	}
	next.Info.Description = "Upgrade complete"
	run.runsHooksFirst = runsHooks(next, desired.Options, releasev1.HookPreUpgrade)
	if err := run.deploy(ctx, current, next, desired.methodFor(ctx, plan.Last)); err != nil {
		return nil, err
	}
	noteHooks(ctx, next, desired.Options, releasev1.HookPreUpgrade, releasev1.HookPostUpgrade)
	return next, s.predictRevision(next, desired.MaxHistory)
}

// previewInstall takes the steps of install in the same order.
func (s *Session) previewInstall(ctx context.Context, run *dryRun, plan Plan, desired Desired) (*Release, error) {
	next, err := s.nextRevision(ctx, plan, desired)
	if err != nil {
		return nil, err
	}
	if plan.Last != nil {
		next.Version = plan.Last.Version + 1
	}
	if desired.CreateNamespace {
		if err := run.createNamespace(ctx); err != nil {
			return nil, err
		}
	}
	next.Info.Description = "Install complete"
	run.runsHooksFirst = runsHooks(next, desired.Options, releasev1.HookPreInstall)
	if err := run.deploy(ctx, nil, next, desired.methodFor(ctx, nil)); err != nil {
		return nil, err
	}
	noteHooks(ctx, next, desired.Options, releasev1.HookPreInstall, releasev1.HookPostInstall)
	return next, s.predictRevision(next, 0)
}

// PreviewRollback is like Preview for RollBack.
func (s *Session) PreviewRollback(ctx context.Context, plan Rollback, options Options) (*Release, error) {
	run := s.startPreview()
	run.isRollback = true
	next := plan.nextRevision()
	run.runsHooksFirst = runsHooks(next, options, releasev1.HookPreRollback)
	if err := run.deploy(ctx, plan.Last, next, options.methodFor(ctx, plan.Last)); err != nil {
		return nil, err
	}
	noteHooks(ctx, next, options, releasev1.HookPreRollback, releasev1.HookPostRollback)
	return next, s.predictRevision(next, options.MaxHistory)
}

// PreviewUninstall is like Preview for Uninstall.
func (s *Session) PreviewUninstall(ctx context.Context, last *Release, manifest string, options Options, keepHistory bool) error {
	run := s.startPreview()
	// The SDK leaves an object whose document has any resource policy, and one that is no longer the release's.
	documents := slices.DeleteFunc(documentsOf(manifest), func(document string) bool {
		_, hasPolicy := annotationsOf(document)[kube.ResourcePolicyAnno]
		return hasPolicy
	})
	resources, _, err := s.buildDocuments(documents)
	if err != nil {
		return err
	}
	run.delete(resources, func(_ *resource.Info, found liveRead) bool { return found.err != nil || belongsTo(found.object, last) })
	noteHooks(ctx, last, options, releasev1.HookPreDelete, releasev1.HookPostDelete)
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.predictUninstalled(last.Name, keepHistory)
}

// PreviewCorrection is like Preview for Correct.
func (s *Session) PreviewCorrection(ctx context.Context, drifts []Drift) error {
	run := s.startPreview()
	for _, drift := range drifts {
		switch {
		case drift.target == nil:
			// A real run restores the object if the cluster has its kind by then.
			kind := drift.Restored.GroupVersionKind()
			missing := &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
			if err := run.checkUnserved(ctx, []*meta.NoKindMatchError{missing}, ""); err != nil {
				return err
			}
			s.getter.journal.record(Change{After: drift.Restored})
		case drift.Live != nil:
			run.record(drift.target, Change{Before: drift.Live, After: drift.Restored})
		default:
			if err := run.write(ctx, nil, drift.target, liveRead{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// runsHooks reports whether a revision runs any hook at an event.
func runsHooks(r *Release, options Options, event releasev1.HookEvent) bool {
	isDue := func(hook *releasev1.Hook) bool { return slices.Contains(hook.Events, event) }
	return !options.DisableHooks && slices.ContainsFunc(r.Hooks, isDue)
}

// noteHooks notes the hooks that would run at each of the events, as an effect that cannot be predicted.
func noteHooks(ctx context.Context, r *Release, options Options, events ...releasev1.HookEvent) {
	if options.DisableHooks {
		return
	}
	for _, event := range events {
		var titles []string
		for _, hook := range r.Hooks {
			if slices.Contains(hook.Events, event) {
				titles = append(titles, hookTitle(hook))
			}
		}
		if len(titles) > 0 {
			notice.Unknown(ctx, "The release %s/%s would run its %s hooks: %s.", r.Namespace, r.Name, event, listTitles(titles))
		}
	}
}

// hookTitle returns a hook's kind and name, or its template if the name is generated.
func hookTitle(hook *releasev1.Hook) string {
	if hook.Name == "" {
		return hook.Kind + " in " + hook.Path
	}
	return hook.Kind + " " + hook.Name
}

// deploy previews the move from the revision current, which is nil for an install, to next. It sets next's apply method.
func (d *dryRun) deploy(ctx context.Context, current, next *Release, method applyMethod) error {
	s := d.session
	next.ApplyMethod = string(releasev1.ApplyMethodClientSideApply)
	if method.serverSide {
		next.ApplyMethod = string(releasev1.ApplyMethodServerSideApply)
	}
	s.kube.applyMethod = method
	if method.serverSide && current != nil && !isServerSide(current) {
		// A move to server-side apply first migrates Helm's managed fields. A dry run does not store that step, and would
		// report false conflicts, so the preview uses client-side apply.
		s.kube.applyMethod = applyMethod{}
		d.threeWay = true
	}
	installedFirst := maps.Clone(d.newCRDs)
	unserved, err := d.apply(ctx, current, next)
	d.warnOfUnserved(ctx, unserved, installedFirst)
	if err != nil {
		return err
	}
	if len(d.estimated) > 0 {
		slices.Sort(d.estimated)
		notice.Unknown(ctx, "The release %s/%s may also undo manual edits to objects that could not be dry-run: %s.",
			next.Namespace, next.Name, listTitles(d.estimated))
	}
	return nil
}
