package prune

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

const (
	// longExpired is the age at which a lease has surely expired, even if the holder's clock is minutes off.
	longExpired = 10 * time.Minute
	// lockPoll is the pause between two reads of a locked parent.
	lockPoll = 250 * time.Millisecond
)

// snapshot is the parent as a run found it. Everything that the run decides rests on this one version.
type snapshot struct {
	*record
	// uid and version are empty if there is no parent.
	uid     types.UID
	version string
}

// exists reports whether there was a parent.
func (s snapshot) exists() bool { return s.uid != "" }

// isVersionOf reports whether the Secret, which may be nil, is still the version in the snapshot.
func (s snapshot) isVersionOf(secret *corev1.Secret) bool {
	if secret == nil {
		return !s.exists()
	}
	return secret.UID == s.uid && secret.ResourceVersion == s.version
}

// readParent reads the set's parent Secret, and decodes its record of members. A missing Secret gives an empty set.
func (r *run) readParent(ctx context.Context) (snapshot, error) {
	secret, err := r.store.Get(ctx)
	if err != nil {
		return snapshot{}, err
	}
	found, err := r.decode(secret)
	if err != nil || secret == nil {
		return snapshot{record: found}, err
	}
	return snapshot{record: found, uid: secret.UID, version: secret.ResourceVersion}, nil
}

// awaitUnlocked reads the parent until its lock is free or has expired. A dry run does not wait.
func (r *run) awaitUnlocked(ctx context.Context, deadline time.Time) (found snapshot, err error) {
	found, err = r.readParent(ctx)
	if err != nil || r.DryRun || found.Lock.Holder == "" {
		return found, err
	}
	describe := func(context.Context) string {
		return "Set " + r.Parent.String() + ": waiting for another run to release its lock"
	}
	notice.ReportWhile(ctx, describe, func() { found, err = r.watchLock(ctx, found, deadline) })
	return found, err
}

// watchLock polls the parent until the lock is released or has expired, and fails at the deadline. It times the lease by
// this machine's clock, since the holder's may differ.
func (r *run) watchLock(ctx context.Context, found snapshot, deadline time.Time) (snapshot, error) {
	// seenAt is when the present lease was first seen, and readAt when the last read began.
	seenAt := time.Now()
	readAt := time.Now()
	for found.Lock.Holder != "" && readAt.Sub(seenAt) < leaseDuration {
		if time.Since(found.Lock.Renewed) > longExpired {
			break
		}
		if !time.Now().Before(deadline) {
			return found, fmt.Errorf("another run holds the lock of the set %s, and did not release it within wait_timeout, "+
				"so nothing was written. Let that run end, or raise wait_timeout. If it was killed, its lock expires after a wait of %s",
				r.Parent, leaseDuration)
		}
		if err := parallel.Sleep(ctx, lockPoll); err != nil {
			return found, err
		}
		readAt = time.Now()
		now, err := r.readParent(ctx)
		if err != nil {
			return found, err
		}
		if !now.Lock.equal(found.Lock) {
			seenAt = time.Now()
		}
		found = now
	}
	return found, nil
}
