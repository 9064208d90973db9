package artifacts

import (
	"context"
	"encoding/json"
	"fmt"
)

// Format is the version of the store's layout and records. It increases with any change that older releases could misread.
const Format = 1

// envelope wraps every record, so that a reader can distinguish a corrupt record from one of a later format. Its fields
// never change.
type envelope struct {
	Format int `json:"format"`
	// SHA256 also covers Format, so that a flipped bit there is detected as corruption.
	SHA256 string          `json:"sha256"`
	Body   json.RawMessage `json:"body"`
}

func (e envelope) computeChecksum() string {
	return Digest(fmt.Appendf(nil, "%d\n%s", e.Format, e.Body))
}

// encodeRecord returns body as JSON in an envelope.
func encodeRecord(body any) ([]byte, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	e := envelope{Format: Format, Body: text}
	e.SHA256 = e.computeChecksum()
	return json.Marshal(e)
}

// decodeRecord verifies the envelope in data, and decodes its contents into body. name is for error messages.
func decodeRecord(name string, data []byte, body any) error {
	var e envelope
	if json.Unmarshal(data, &e) != nil || e.SHA256 != e.computeChecksum() {
		return fmt.Errorf("%s is %w", name, ErrCorrupt)
	}
	if e.Format > Format {
		return fmt.Errorf("%w: %s has format %d and this isosweep reads up to %d; upgrade it", ErrFormat, name, e.Format, Format)
	}
	return json.Unmarshal(e.Body, body)
}

// writeRecord encodes body and stores it with write, which is Backend.Put or Backend.Create.
func writeRecord(ctx context.Context, write func(context.Context, string, []byte) error, name string, body any) error {
	data, err := encodeRecord(body)
	if err != nil {
		return err
	}
	return write(ctx, name, data)
}

// putRecord creates or replaces a record.
func (s *Store) putRecord(ctx context.Context, name string, body any) error {
	return writeRecord(ctx, s.backend.Put, name, body)
}

func (s *Store) getRecord(ctx context.Context, name string, body any) error {
	data, err := s.backend.Get(ctx, name)
	if IsMissingOrCorrupt(err) {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return err
	}
	return decodeRecord(name, data, body)
}
