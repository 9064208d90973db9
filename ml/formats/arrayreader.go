package formats

import (
	"bytes"
	"fmt"
	"io"
)

// itemReader reads an array sequentially. An item is one index of the first dimension: a row or an image.
type itemReader struct {
	arrayMember
	dtype           dtype
	stream          io.ReadCloser
	elementsPerItem int // elements in an item
	nextItem        int // the index of the next item to return
	buffer          []byte

	fortranData  io.ReaderAt // the elements, if they are in Fortran order
	pendingItems []byte      // items in the buffer that were not yet returned
}

// newItemReader opens member at its first item. The caller must have checked that one item is within the size limits.
func newItemReader(member arrayMember, elementType dtype) (*itemReader, error) {
	stream, err := member.open()
	if err != nil {
		return nil, wrapReadError(err)
	}
	it := &itemReader{arrayMember: member, dtype: elementType, stream: stream, elementsPerItem: int(multiplySizes(member.dims[1:]...))}
	if err := it.seekToData(); err != nil {
		stream.Close()
		return nil, err
	}
	return it, nil
}

// seekToData skips the header, and prepares random access if the array is in Fortran order.
func (r *itemReader) seekToData() error {
	if _, err := io.CopyN(io.Discard, r.stream, r.dataOffset); err != nil {
		return wrapReadError(err)
	}
	size := r.sizeBytes - r.dataOffset
	switch {
	case !r.isFortranOrder:
	case r.uncompressed != nil:
		r.fortranData = io.NewSectionReader(r.uncompressed, r.dataOffset, size)
	case size > MaxInMemoryBytes:
		return fmt.Errorf("a compressed array in Fortran order is read at once, "+
			"and %s bytes are more than the limit of %s; save numpy.ascontiguousarray(a)",
			formatCount(size), formatCount(MaxInMemoryBytes))
	default:
		all, err := io.ReadAll(r.stream)
		if err != nil {
			return wrapReadError(err)
		}
		r.fortranData = bytes.NewReader(all)
	}
	return nil
}

// next returns the little-endian elements of the next items in C order, valid until the next call, or io.EOF.
func (r *itemReader) next() ([]byte, error) {
	itemBytes := r.elementsPerItem * r.dtype.size
	remainingCount := r.dims[0] - r.nextItem
	if remainingCount == 0 {
		if !r.isFortranOrder { // archive/zip verifies the checksum only when a read reaches the end of the member.
			if _, err := io.CopyN(io.Discard, r.stream, 1); ignoreEOF(err) != nil {
				return nil, wrapReadError(err)
			}
		}
		return nil, io.EOF
	}
	count := min(remainingCount, max(1, blockBytes/(r.elementsPerItem*max(4, r.dtype.size))))
	if len(r.pendingItems) == 0 {
		var err error
		if r.isFortranOrder {
			const chunkBytes = 16 * blockBytes // large, because each column needs a separate read
			err = r.readFortranItems(min(remainingCount, max(1, chunkBytes/itemBytes)))
		} else {
			r.buffer = resizeSlice(r.buffer, count*itemBytes)
			_, err = io.ReadFull(r.stream, r.buffer)
		}
		if err != nil {
			return nil, wrapReadError(err)
		}
		r.dtype.toLittleEndian(r.buffer)
		r.pendingItems = r.buffer
	}
	raw := r.pendingItems[:min(len(r.pendingItems), count*itemBytes)]
	r.pendingItems = r.pendingItems[len(raw):]
	r.nextItem += len(raw) / itemBytes
	return raw, nil
}

// readFortranItems transposes the next count items of an array in Fortran order into r.buffer.
func (r *itemReader) readFortranItems(count int) error {
	size := r.dtype.size
	r.buffer = resizeSlice(r.buffer, count*r.elementsPerItem*size)
	column := make([]byte, count*size)
	for fortranIndex := range r.elementsPerItem {
		if _, err := r.fortranData.ReadAt(column, int64(fortranIndex*r.dims[0]+r.nextItem)*int64(size)); err != nil {
			return err
		}
		// Convert the element's index within an item from Fortran order to C order.
		cIndex := 0
		rest := fortranIndex
		for _, n := range r.dims[1:] {
			cIndex = cIndex*n + rest%n
			rest /= n
		}
		for i := range count {
			copy(r.buffer[(i*r.elementsPerItem+cIndex)*size:], column[i*size:][:size])
		}
	}
	return nil
}

func (r *itemReader) Close() error { return r.stream.Close() }

// forEachItemBlock calls visit with consecutive blocks of whole items, as itemReader.next returns them. width is the
// number of elements in an item. If visit returns io.EOF, the iteration stops without an error.
func forEachItemBlock(member arrayMember, elementType dtype, visit func(raw []byte, width int) error) error {
	reader, err := newItemReader(member, elementType)
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		raw, err := reader.next()
		if err == nil {
			err = visit(raw, reader.elementsPerItem)
		}
		if err != nil {
			return ignoreEOF(err)
		}
	}
}
