package artifacts

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
)

// ErrSourceChanged means that a file was modified while it was being stored. Nothing was stored.
var ErrSourceChanged = errors.New("changed while it was being stored")

// SaveCheckpointFrom is SaveCheckpoint in bounded memory, with the first size bytes of state in place of checkpoint.State.
// It reads them twice, and returns ErrSourceChanged if the two reads differ.
func (s *Store) SaveCheckpointFrom(ctx context.Context, trajectory string, checkpoint Checkpoint, state io.ReaderAt, size int64) error {
	header, err := encodeCheckpointHeader(checkpoint)
	if err != nil {
		return err
	}
	openContents := func() io.Reader { return io.MultiReader(bytes.NewReader(header), io.NewSectionReader(state, 0, size)) }
	hash := sha256.New()
	totalSize, err := io.Copy(hash, openContents())
	if err != nil {
		return err
	}
	if totalSize != int64(len(header))+size {
		return ErrSourceChanged
	}
	saved := checkpointName{step: checkpoint.Step, target: checkpoint.Target, digest: hex.EncodeToString(hash.Sum(nil))}
	reader := newBlobReader(io.NopCloser(openContents()), totalSize, saved.digest)
	reader.newMismatchError = func(string) error { return ErrSourceChanged }
	if err := reader.writeObject(ctx, s.backend, saved.formatObjectName(trajectory)); err != nil {
		return err
	}
	return s.pruneCheckpoints(ctx, trajectory, saved)
}

// LoadCheckpointTo is LoadCheckpoint in bounded memory. It writes the state to a file at path instead of to State, and leaves
// no file if it finds no checkpoint. The result's Target is then 0.
func (s *Store) LoadCheckpointTo(ctx context.Context, trajectory string, target int, path string) (Checkpoint, []string, error) {
	return s.loadLatestCheckpoint(ctx, trajectory, target, func(reader *BlobReader) (header, _ []byte, err error) {
		defer reader.Close()
		buffered := bufio.NewReaderSize(reader, verifyBufferBytes)
		header, err = buffered.ReadBytes('\n')
		if err != nil {
			return nil, nil, err
		}
		file, err := os.Create(path)
		if err != nil {
			return nil, nil, err
		}
		_, err = io.Copy(file, buffered)
		if err := errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path)
			return nil, nil, err
		}
		return header, nil, nil
	})
}
