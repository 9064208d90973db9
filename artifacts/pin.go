package artifacts

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// pinLifetime is how long gc honours a pin, whose writer may have died.
const pinLifetime = 24 * time.Hour

// Pin lists objects that gc must keep although no study or tag refers to them yet, because a writer is about to use them.
type Pin struct {
	// Plan holds the contents of a plan's blob, which need not be stored yet.
	Plan         []byte   `json:"plan,omitempty"`
	Keys         []string `json:"keys,omitempty"`
	Blobs        []string `json:"blobs,omitempty"`
	Trajectories []string `json:"trajectories,omitempty"`
}

// WithPin calls operation while no gc can delete the objects that pin refers to. operation must be idempotent: it is repeated if it
// took so long that the pin may have expired.
//
// A gc writes its lease and then reads the pins, whereas WithPin writes the pin and then reads the leases. So either the
// gc sees the pin or WithPin waits for that gc, and a gc never waits for a writer.
func (s *Store) WithPin(ctx context.Context, pin Pin, operation func() error) error {
	name := "pins/" + rand.Text()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = s.backend.Delete(ctx, name) // If this fails, gc only keeps the objects until the pin expires.
	}()
	for {
		start := time.Now().Round(0) // The monotonic clock stops while a laptop sleeps.
		if err := s.putRecord(ctx, name, pin); err != nil {
			return err
		}
		if err := s.waitForGC(ctx); err != nil {
			return err
		}
		err := operation()
		if err != nil || time.Since(start) < pinLifetime/2 {
			return err
		}
	}
}

// ListPins returns the pins that have not expired.
func (s *Store) ListPins(ctx context.Context) ([]Pin, error) {
	objects, err := s.backend.Walk(ctx, "pins")
	if err != nil {
		return nil, err
	}
	var pins []Pin
	for _, object := range objects {
		if time.Since(object.Modified) > pinLifetime || object.isHidden() {
			continue
		}
		var pin Pin
		if err := s.getRecord(ctx, object.Name, &pin); err == nil {
			pins = append(pins, pin)
		} else if !errors.Is(err, ErrNotFound) { // A writer may have deleted its pin after the listing.
			return nil, err
		}
	}
	return pins, nil
}
