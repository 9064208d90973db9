// Package distinct deduplicates rows for methods that use nearest neighbours.
package distinct

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Rows is a deduplicated view of input rows, sorted by each row's SHA-256. That order is pseudo-random, and independent of
// the input order.
type Rows struct {
	rows matrix.Rows
	// InputIndices[i] is the input index of row i of the view. Place is the inverse: Place[j] is the view index of input row j.
	InputIndices, Place []int
	// digests[j] is the SHA-256 of input row j.
	digests [][sha256.Size]byte
	maxAbs  float32
}

// New reads rows once and deduplicates them. It returns an error if a value is not finite.
func New(ctx context.Context, rows matrix.Rows) (*Rows, error) {
	v, err := hashRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	// The first 8 bytes of a digest nearly always decide the order, and compare faster as a uint64.
	type keyed struct {
		key uint64
		row int
	}
	order := make([]keyed, rows.Len())
	for i := range order {
		order[i] = keyed{binary.BigEndian.Uint64(v.digests[i][:]), i}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(bytes.Compare(v.digests[a.row][:], v.digests[b.row][:]), a.row-b.row)
	})
	v.Place = make([]int, len(order))
	for position, next := range order {
		if position == 0 || v.digests[next.row] != v.digests[order[position-1].row] {
			v.InputIndices = append(v.InputIndices, next.row)
		}
		v.Place[next.row] = len(v.InputIndices) - 1
	}
	return v, nil
}

// NewTransformInputs deduplicates a model's trainingRows and the new rows to embed. It returns an error unless
// both have the same width, and trainingRows has the digest and row count that the model recorded.
func NewTransformInputs(
	ctx context.Context, trainingRows, rows matrix.Rows, digest string, rowCount int,
) (points, queries *Rows, err error) {
	if rows.Width() != trainingRows.Width() {
		return nil, nil, fmt.Errorf("the new rows have %d columns, but the training rows have %d", rows.Width(), trainingRows.Width())
	}
	points, err = New(ctx, trainingRows)
	if err != nil {
		return nil, nil, fmt.Errorf("fitted rows: %w", err)
	}
	if points.Digest() != digest || trainingRows.Len() != rowCount {
		return nil, nil, errors.New("the fitted rows differ in values or order from the model's training rows")
	}
	queries, err = New(ctx, rows)
	return points, queries, err
}

// ComputeDigest returns the same value as Rows.Digest, without sorting the rows.
func ComputeDigest(ctx context.Context, rows matrix.Rows) (string, error) {
	v, err := hashRows(ctx, rows)
	if err != nil {
		return "", err
	}
	return v.Digest(), nil
}

// hashRows returns a Rows with only the row digests and maxAbs set.
func hashRows(ctx context.Context, rows matrix.Rows) (*Rows, error) {
	v := &Rows{rows: rows, digests: make([][sha256.Size]byte, rows.Len())}
	row := make([]float32, rows.Width())
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(row))), 4*len(row)) // Little-endian, as in a stored file.
	_, isPixels := rows.(matrix.Pixels)
	for i := range v.digests {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows.CopyRow(row, i)
		if !isPixels {
			for j := range row {
				row[j] += 0 // Converts -0 to +0, so that equal rows have equal bytes.
			}
		}
		v.maxAbs = max(v.maxAbs, matrix.Dense{Cols: len(row), Data: row}.MaxAbs())
		if !(v.maxAbs <= math.MaxFloat32) {
			return nil, fmt.Errorf("row %d holds NaN or an infinity, and neighbours need finite values", i)
		}
		v.digests[i] = sha256.Sum256(raw)
	}
	return v, nil
}

// Len is the number of distinct rows.
func (v *Rows) Len() int { return len(v.InputIndices) }

// Width is the number of columns.
func (v *Rows) Width() int { return v.rows.Width() }

// MaxAbs returns the largest absolute value.
func (v *Rows) MaxAbs() float32 { return v.maxAbs }

// CopyRow implements matrix.Rows.
func (v *Rows) CopyRow(dst []float32, i int) { v.rows.CopyRow(dst, v.InputIndices[i]) }

// Hash returns a number that depends only on the values in row i of the view.
func (v *Rows) Hash(i int) uint64 { return binary.LittleEndian.Uint64(v.digests[v.InputIndices[i]][:]) }

// Notices returns a warning if the input has duplicate rows. Its text is stored in model files.
func (v *Rows) Notices() []string {
	if v.Len() == len(v.Place) {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d rows repeat another row, and share its code", len(v.Place)-v.Len(), len(v.Place))}
}

// Digest returns a hexadecimal SHA-256 that identifies the input rows and their order.
func (v *Rows) Digest() string {
	sum := sha256.New()
	for i := range v.digests {
		sum.Write(v.digests[i][:])
	}
	return hex.EncodeToString(sum.Sum(nil))
}
