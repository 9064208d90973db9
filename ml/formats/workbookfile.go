package formats

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/nfp"

	"github.com/xuri/excelize/v2"
)

const (
	// A workbook may unpack to maxWorkbookRatio times its size, or to minWorkbookLimitBytes if that is more. Sheets of one
	// repeated value compress about 30 times, because each cell also holds its address.
	maxWorkbookRatio      = 100
	minWorkbookLimitBytes = 16 << 20
	// minNumericRowCount is the number of rows with numbers that distinguishes a sheet of data from a sheet of notes.
	minNumericRowCount = 3
)

// workbook is an .xlsx file that has been unpacked into memory.
type workbook struct{ *excelize.File }

// readWorkbook converts the sheet that options.Array names, or else the only sheet of data, to delimited text.
func readWorkbook(filePath string, options Options, warnings *warningList) (file textFile, err error) {
	defer recoverAsError(&err)
	if err := checkUnpackedSize(filePath); err != nil {
		return file, err
	}
	// With equal limits, excelize writes no temporary files.
	opened, err := excelize.OpenFile(filePath, excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return file, wrapReadError(err)
	}
	defer opened.Close()
	book := workbook{opened}
	layout, err := book.selectSheet(options, warnings)
	if err != nil {
		return file, err
	}
	file, err = book.convertSheet(layout, options, warnings)
	if book.SheetCount > 1 {
		file.sheetName = layout.name
	}
	return file, wrapWithSheet(layout.name, err)
}

func wrapWithSheet(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sheet %s: %w", quoteTruncated(name), err)
}

// checkUnpackedSize rejects a workbook by the sizes in its zip directory. archive/zip never returns more bytes than those.
func checkUnpackedSize(filePath string) error {
	info, err := os.Stat(filePath)
	if err != nil {
		return errors.Unwrap(err)
	}
	archive, err := zip.OpenReader(filePath)
	if err != nil {
		return wrapReadError(err)
	}
	defer archive.Close()
	unpackedBytes := 0.0
	for _, entry := range archive.File {
		unpackedBytes += float64(entry.UncompressedSize64)
	}
	limit := min(MaxWorkbookBytes, max(minWorkbookLimitBytes, maxWorkbookRatio*info.Size()))
	if unpackedBytes > float64(limit) {
		return fmt.Errorf(`the workbook unpacks to %s bytes, and the limit for a file of its size is %s; save its sheet as "CSV UTF-8"`,
			formatCount(unpackedBytes), formatCount(limit))
	}
	return nil
}

// selectSheet returns the sheet that options.Array names. Without that option it returns the only visible sheet with
// values, or else the only one with several rows of numbers.
func (b workbook) selectSheet(options Options, warnings *warningList) (*sheetLayout, error) {
	names := b.GetSheetList()
	if options.Array != "" {
		i, err := newNameIndex(names).findRequired("array", options.Array, options)
		if err != nil {
			return nil, err
		}
		layout, err := b.scanSheet(names[i])
		return layout, wrapWithSheet(names[i], err)
	}
	var filledNames []string
	var firstFilled, firstNumeric *sheetLayout
	numericSheetCount := 0
	for _, name := range names {
		if isVisible, _ := b.GetSheetVisible(name); !isVisible { // It fails only for a name that no program writes.
			continue
		}
		layout, err := b.scanSheet(name)
		if err != nil {
			return nil, wrapWithSheet(name, err)
		}
		if layout.width == 0 {
			continue
		}
		filledNames = append(filledNames, name)
		firstFilled = cmp.Or(firstFilled, layout)
		if layout.countNumericRows() >= minNumericRowCount {
			firstNumeric = cmp.Or(firstNumeric, layout)
			numericSheetCount++
		}
	}
	switch {
	case len(filledNames) == 0:
		return nil, errors.New("no visible sheet of the workbook has a value")
	case len(filledNames) == 1:
		return firstFilled, nil
	case numericSheetCount != 1:
		return nil, fmt.Errorf("the workbook has the sheets %s; choose one%s",
			formatNames(filledNames), options.formatAdvice(", as with %s", "array", cmp.Or(firstNumeric, firstFilled).name))
	}
	warnings.add("of the sheets %s, %s is read%s",
		formatNames(filledNames), quoteTruncated(firstNumeric.name), options.formatAdvice("; %s chooses another", "array", "NAME"))
	return firstNumeric, nil
}

// findSheetXML returns the part of the package that holds the sheet called name.
func (b workbook) findSheetXML(name string) ([]byte, error) {
	readPart := func(partName string) []byte {
		part, _ := b.Pkg.Load(partName)
		contents, _ := part.([]byte)
		return contents
	}
	var relationships struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.Unmarshal(readPart("xl/_rels/workbook.xml.rels"), &relationships); err != nil {
		return nil, err
	}
	for _, sheet := range b.WorkBook.Sheets.Sheet {
		for _, relationship := range relationships.Relationship {
			if sheet.Name != name || relationship.ID != sheet.ID {
				continue
			}
			partName, isAbsolute := strings.CutPrefix(strings.ReplaceAll(relationship.Target, `\`, "/"), "/")
			if !isAbsolute {
				partName = path.Join("xl", partName)
			}
			if contents := readPart(partName); contents != nil {
				return contents, nil
			}
		}
	}
	return nil, errors.New("the sheet's cells are missing")
}

// isDateStyle reports whether the style with this index shows a number as a date, a time or a duration.
func (b workbook) isDateStyle(index string) bool {
	number, _ := strconv.Atoi(index) // A cell without a style has the style 0.
	style, err := b.GetStyle(number)
	if err != nil {
		return false
	}
	if style.CustomNumFmt == nil {
		// These are the built-in formats of dates and times in ECMA-376, part 1, section 18.8.30.
		id := style.NumFmt
		return 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58 || 71 <= id && id <= 81
	}
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(*style.CustomNumFmt), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool {
			return token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes
		})
	})
}
