package artifacts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/isosweep/isosweep/internal/wait"
)

// createByClaim implements Backend.Create on a server that has no conditional writes, but whose listings include every
// completed write.
//
// A writer stores its data as a claim, and creates the object only if a listing then shows no other claim. Of two
// concurrent writers at least the later one sees the other's claim, deletes its own, and retries after a random delay.
// If the claims stay unchanged for the duration of timeout, a waiting writer creates the object from the earliest claim.
// The owner of that claim may only be suspended, and then overwrites the object with the same bytes when it resumes.
func createByClaim(ctx context.Context, backend Backend, name string, data []byte, timeout time.Duration) error {
	prefix := "claims/" + Digest([]byte(name))
	c := &claimant{backend: backend, name: name, data: data, timeout: timeout, prefix: prefix, ownClaim: prefix + "/" + rand.Text()}
	// If this deletion fails, the next writer completes the claim.
	defer func() { _ = backend.Delete(context.WithoutCancel(ctx), c.ownClaim) }()
	for range wait.BackoffWithJitter(ctx, 10*time.Millisecond, 200*time.Millisecond) {
		if err := c.tryCreate(ctx); !errors.Is(err, errContended) {
			return err
		}
	}
	return ctx.Err()
}

var errContended = errors.New("another writer has claimed the name")

// claimant is the state of one call of createByClaim.
type claimant struct {
	backend Backend
	name    string
	data    []byte
	timeout time.Duration
	// prefix holds all claims on name, and ownClaim is the object name of this writer's claim.
	prefix, ownClaim string
	// lastClaims is the latest listing of prefix, which has been the same since changedAt.
	lastClaims []Object
	changedAt  time.Time
}

// tryCreate creates the object, or returns ErrExists. It returns errContended if it has to wait for another writer.
func (c *claimant) tryCreate(ctx context.Context) error {
	hasClaimed := false
	for {
		claims, err := c.listClaims(ctx)
		if err != nil {
			return err
		}
		if err := checkAbsent(ctx, c.backend, c.name); err != nil {
			return err
		}
		switch {
		case len(claims) == 0:
			hasClaimed = true
			err = c.backend.Put(ctx, c.ownClaim, c.data)
		case len(claims) == 1 && claims[0].Name == c.ownClaim:
			return c.backend.Put(ctx, c.name, c.data)
		case hasClaimed:
			return cmp.Or(c.backend.Delete(ctx, c.ownClaim), errContended)
		case time.Since(c.changedAt) > c.timeout:
			err = ignoreError(c.completeClaims(ctx, claims), ErrNotFound)
		default:
			return errContended
		}
		if err != nil {
			return err
		}
	}
}

// listClaims returns the claims on the name, earliest first, and updates changedAt.
func (c *claimant) listClaims(ctx context.Context) ([]Object, error) {
	claims, err := c.backend.Walk(ctx, c.prefix)
	slices.SortFunc(claims, func(a, b Object) int { return cmp.Or(a.Modified.Compare(b.Modified), strings.Compare(a.Name, b.Name)) })
	if !slices.Equal(claims, c.lastClaims) {
		c.lastClaims = claims
		c.changedAt = time.Now()
	}
	return claims, err
}

// completeClaims creates the object from the earliest claim, and deletes all claims. Only the writer of the earliest can
// have seen no other claim, and so only it can still be about to create the object.
func (c *claimant) completeClaims(ctx context.Context, claims []Object) error {
	data, err := c.backend.Get(ctx, claims[0].Name)
	if err != nil {
		return err
	}
	if err := c.backend.Put(ctx, c.name, data); err != nil {
		return err
	}
	for _, claim := range claims {
		if err := c.backend.Delete(ctx, claim.Name); err != nil {
			return err
		}
	}
	return nil
}

// checkAbsent returns ErrExists if a small object has the name.
func checkAbsent(ctx context.Context, backend Backend, name string) error {
	_, err := backend.Get(ctx, name)
	if err == nil {
		return ErrExists
	}
	return ignoreError(err, ErrNotFound)
}
