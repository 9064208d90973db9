// Package formats reads data files as streams of rows: delimited text, workbooks, Parquet, NumPy arrays, Matrix Market
// files, 10x datasets and directories of images. It also writes CSV and .npy, and parses IDX.
// docs/files.md describes the accepted input.
//
// Whatever a reader skips or converts produces a warning. Ambiguous input is an error that names the option which
// resolves it.
//
// # Reading pipeline
//
// [Open] detects the format (fileformat.go) and creates a rowSource for it. [Reader.Next] takes each [Block] from that
// source and applies the checks that need many rows (reader.go). The prefix of a file's name gives its source:
//
//	text*     textfile.go decodes records. The first rows determine the delimiter (textdelimiter.go), the column
//	          types (textprofile.go) and the header (textheader.go), which make a textTable (texttable.go).
//	          textscan.go iterates over its rows, and textsource.go parses them in parallel (parsenumber.go).
//	workbook* workbookfile.go chooses a sheet, workbookscan.go finds its cell types and merged ranges, and
//	          workbooktext.go converts it to delimited text for the text* files.
//	market*   marketfile.go parses Matrix Market entries, and marketsource.go keeps those of the selected columns.
//	          tenx.go adds the features and barcodes of a 10x dataset.
//	parquet*  parquet.go reads the footer, parquetfield.go streams one column, parquettypes.go converts its values,
//	          and parquetsource.go assembles rows. parquetvalidate.go bounds the library's allocations.
//	array*    arrayfile.go lists the arrays of a .npy or .npz (npyheader.go), and arrayreader.go streams one.
//	          arraysource.go decodes its items as rows, and arrayimages.go as images. sparse*.go presents a SciPy
//	          matrix as one more dense array.
//	image*    imagelisting.go finds the files and their classes, imagefile.go decodes one, and imagesource.go reads
//	          them in parallel. imageresize.go converts images to one shape, also those from arrays.
//
// The table* files serve both text and Parquet. tablelayout.go assigns the columns their roles, and tablecells.go
// validates single cells. tableids.go detects a column of row numbers, and tablesummary.go a row of totals, either of
// which would otherwise be read as measurements.
//
// [Inspect], [ReadLabels], [ReadRecords] and [FindSplits] reuse the same stages without a Reader.
//
// To add a format, add a fileFormat, detect it in detectFormat, and handle it in openSource, Inspect and readLabels.
package formats
