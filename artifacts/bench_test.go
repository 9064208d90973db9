package artifacts

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// BenchmarkPublish measures publishing a result with one small blob ("whole"), and its checks for a gc alone ("guard").
func BenchmarkPublish(b *testing.B) {
	ctx := b.Context()
	for name, backend := range map[string]Backend{
		"directory": Must(OpenDir(b.TempDir())),
		"MinIO":     Must(OpenS3(ctx, newS3Options("http://"+StartMinIO(b).Address, "bench"))),
	} {
		store := Must(Open(ctx, backend))
		publishedCount := 0
		skipWrite := func() error { return nil }
		require.NoError(b, runGC(ctx, store))
		b.Run(name+"/whole", func(b *testing.B) {
			for b.Loop() {
				publishedCount++
				blob := fmt.Append(nil, publishedCount)
				if err := store.Publish(ctx, Manifest{Key: Digest(blob), Generation: 1}, map[string][]byte{"model": blob}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/guard", func(b *testing.B) {
			for b.Loop() {
				if !Must(store.writeIfNoGC(ctx, skipWrite, skipWrite)) {
					b.Fatal("writeIfNoGC detected a gc")
				}
			}
		})
	}
}
