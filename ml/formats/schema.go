package formats

import "github.com/isosweep/isosweep/ml/matrix"

// The kinds of data in Schema.Kind.
const (
	Table  = "table"  // delimited text, a workbook's sheet, Parquet or a 10x dataset
	Array  = "array"  // .npy or .npz, of plain rows or of images, or a Matrix Market file
	Images = "images" // a directory of images, or one image file
)

// Limits on input. Each is checked against a header, where there is one, before anything of that size is allocated.
const (
	MaxColumns       = 200_000       // columns of a table, or numbers in a plain row
	MaxCells         = 1_000_000_000 // numbers in the file, with Options.LimitTotalSize
	MaxPixelBytes    = 4_000_000_000 // bytes of pixels in the file, with Options.LimitTotalSize
	MaxImagePixels   = 100_000_000   // pixels in an image
	MaxImageSide     = 65_535        // pixels along one side of an image
	MaxLineBytes     = 8 << 20       // bytes in a row of text
	MaxWorkbookBytes = 512 << 20     // bytes in a workbook after unpacking
	MaxSheetCells    = 20_000_000    // cells in the rectangle from A1 that holds a sheet's values
	// MaxInMemoryBytes limits what cannot be streamed: labels, a Parquet page, a sparse matrix, or a compressed array
	// in Fortran order.
	MaxInMemoryBytes = 1 << 30
)

// blockBytes is the approximate size of a block's numbers or pixels.
const blockBytes = 1 << 20

// Schema describes the rows of a file.
type Schema struct {
	Kind    string            // Table, Array or Images
	Columns []string          // a table's numeric columns, as spelt in the file
	Width   int               // numbers or pixel bytes in a row
	Image   matrix.ImageShape // zero unless rows are images
	// Label, ID and Group are the text columns that were found, as spelt in the file. For a directory, ID is "file", and
	// Label is "class" if it has subdirectories.
	Label, ID, Group string
	Rows             int     // 0 if not known in advance
	PixelMax         float64 // the value of white in an array of images, or Options.PixelMax for a directory
	BitDepth         int     // the bits that a directory's 16-bit images use; 0 if it has none, or Options.PixelMax is set
	// ExtraColumns names the columns that make Block.ExtraSums. See Options.ExtraTerm.
	ExtraColumns []string
	// HasBarcodes is true for a 10x dataset, whose IDs are its barcodes.
	HasBarcodes bool
}

// Block holds consecutive rows in one of Values, Float32s and Pixels. The next block overwrites its slices, but the
// caller may keep the strings in them.
type Block struct {
	Values              []float64 // plain rows, row-major
	Float32s            []float32 // replaces Values, only with Options.AllowFloat32
	Pixels              []byte    // images, each in channel-major order
	ExtraSums           []float64 // each row's sum over Schema.ExtraColumns; nil if there are none
	Labels, IDs, Groups []string  // nil if absent
	Lines               []int32   // each row's line in a text file; otherwise its one-based row number
}

// Len returns the number of rows.
func (b Block) Len() int { return len(b.Lines) }

// multiplySizes returns the product of sizes as a float64, because sizes from a file's header may overflow an int.
func multiplySizes(sizes ...int) float64 {
	product := 1.0
	for _, size := range sizes {
		product *= float64(size)
	}
	return product
}

// resizeSlice returns a slice with the given length and unspecified contents. It reuses buffer if that has the capacity.
func resizeSlice[T any](buffer []T, length int) []T {
	if cap(buffer) < length {
		return make([]T, length)
	}
	return buffer[:length]
}

// fillRowNumbers returns firstRow+1, ..., firstRow+rowCount. It reuses the memory of lines.
func fillRowNumbers(lines []int32, firstRow, rowCount int) []int32 {
	lines = resizeSlice(lines, rowCount)
	for i := range lines {
		lines[i] = int32(firstRow + i + 1)
	}
	return lines
}
