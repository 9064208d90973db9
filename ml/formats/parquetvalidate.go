package formats

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The Parquet library allocates whatever length a footer or a page header declares, so these checks run first.

// decodeThrift decodes data into the struct that target points to, and returns the number of bytes consumed.
// Decoding from memory bounds every declared length by len(data).
func decodeThrift(data []byte, target any) (int64, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(r).Decode(target)
	return int64(r.BytesRead()), err
}

// checkFooter returns an error unless the footer fits in the file and is well-formed Thrift.
func checkFooter(file io.ReaderAt, size int64) error {
	end := make([]byte, 8) // the footer's length, and the magic
	if _, err := file.ReadAt(end, max(0, size-8)); err != nil {
		return wrapReadError(err)
	}
	length := int64(decodeUnsigned(end[:4]))
	if string(end[4:]) != parquetMagic || length > min(size-8, MaxInMemoryBytes) {
		return wrapReadError(io.ErrUnexpectedEOF)
	}
	footer := make([]byte, length)
	_, err := file.ReadAt(footer, size-8-length)
	if err == nil {
		_, err = decodeThrift(footer, new(struct{}))
	}
	if err != nil {
		return wrapReadError(err)
	}
	return nil
}

// readPageHeader decodes the page header at offset, in a column chunk that ends at end, and returns its length in bytes.
// That length is not stored, so it tries increasingly long prefixes.
func readPageHeader(file io.ReaderAt, offset, end int64) (header format.PageHeader, length int64, err error) {
	const minHeaderBytes, maxHeaderBytes = 1 << 10, 16 << 20 // A header may hold the page's minimum and maximum strings.
	for size := int64(minHeaderBytes); size <= maxHeaderBytes; size *= 4 {
		var prefix []byte
		prefix, err = io.ReadAll(io.NewSectionReader(file, offset, min(size, end-offset)))
		if err != nil {
			continue
		}
		header = format.PageHeader{}
		length, err = decodeThrift(prefix, &header)
		if err == nil {
			break
		}
	}
	return header, length, err
}

// checkPages returns an error if a page of a column chunk declares sizes that exceed the chunk's or MaxInMemoryBytes.
func checkPages(file io.ReaderAt, chunk format.ColumnMetaData, codec format.CompressionCodec) error {
	offset := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		offset = chunk.DictionaryPageOffset
	}
	end := offset + chunk.TotalCompressedSize
	for offset < end {
		header, headerBytes, err := readPageHeader(file, offset, end)
		if err != nil {
			return err
		}
		compressedBytes := int64(header.CompressedPageSize)
		uncompressedBytes := int64(header.UncompressedPageSize)
		valueCount := int64(max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues))
		offset += headerBytes + compressedBytes
		if compressedBytes < 0 || offset > end || uncompressedBytes > chunk.TotalUncompressedSize ||
			valueCount > chunk.NumValues ||
			int64(header.DictionaryPageHeader.V.NumValues) > 8*uncompressedBytes {
			return parquet.ErrCorrupted
		}
		if max(compressedBytes, uncompressedBytes, 8*valueCount) > MaxInMemoryBytes {
			return fmt.Errorf("a page is larger than the limit of %s bytes", formatCount(MaxInMemoryBytes))
		}
		if v2 := header.DataPageHeaderV2; v2.Valid { // The repetition and definition levels come first, uncompressed.
			compressedBytes -= int64(v2.V.RepetitionLevelsByteLength) + int64(v2.V.DefinitionLevelsByteLength)
			if v2.V.IsCompressed.Valid && !v2.V.IsCompressed.V {
				continue
			}
			if compressedBytes == 0 && (codec == format.Gzip || codec == format.Brotli) {
				return explainedError{fmt.Errorf("a version 2 page with only nulls holds no %s stream, "+
					"which the Parquet library cannot read; "+
					"save the file with Snappy or Zstandard, or with version 1 pages", codec)}
			}
		}
		compressed := io.NewSectionReader(file, offset-compressedBytes, compressedBytes)
		if compressedBytes > 0 && !decompressesWithin(compressed, codec, uncompressedBytes) {
			return parquet.ErrCorrupted
		}
	}
	return nil
}

// decompressesWithin reports whether data declares a decompressed length of at most limit. LZ4 declares none, and the
// library would retry with ever larger buffers, so LZ4 data is decompressed here.
func decompressesWithin(data io.Reader, codec format.CompressionCodec, limit int64) bool {
	if codec != format.Lz4Raw {
		data = io.LimitReader(data, zstd.HeaderMaxSize)
	}
	start, err := io.ReadAll(data)
	switch {
	case err != nil:
	case codec == format.Snappy:
		length, _ := binary.Uvarint(start)
		return length <= uint64(limit)
	case codec == format.Zstd:
		var header zstd.Header
		return header.Decode(start) == nil && header.FrameContentSize <= uint64(limit)
	case codec == format.Lz4Raw:
		_, err = lz4.UncompressBlock(start, make([]byte, max(limit, 1)))
	}
	return err == nil
}
