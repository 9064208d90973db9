package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Options configures how a file is read. The zero value infers every setting from the file. Options for another kind of
// file have no effect.
type Options struct {
	// Label, ID and Group name the columns of a table that are read as text. Names match regardless of letter case and
	// surrounding spaces; an exact match takes precedence.
	Label, ID, Group string
	// Ignore names columns to leave out.
	Ignore []string
	// Columns, if set, lists the numeric columns in the order of the result. Other columns are skipped, and id
	// detection is off.
	Columns []string
	// ExtraTerm, if set, makes Block.ExtraSums the sum of ExtraTerm(value) over the extra columns, so that a row's total
	// can include columns that Columns omits. It must map 0 to 0, and a negative value is an error. The extra columns are
	// those that would be numeric without Columns or, with IsSecondaryInput, those in ExtraColumns.
	ExtraTerm    func(value float64) float64
	ExtraColumns []string
	// IsSecondaryInput is true for a file that must match the training data, such as test rows or rows to encode. The
	// columns in Label, ID, Group and Ignore may then be absent, and so may the class directories of images.
	IsSecondaryInput bool
	// AllowMissing reads a missing number as NaN. Without it, that is an error. A missing label is always read as "".
	AllowMissing bool
	// Summary handles last rows that total or average the others: "drop" omits them from a text table, "keep" reads
	// them as data, and "" makes them an error.
	Summary string
	// LimitTotalSize applies MaxCells and MaxPixelBytes, for a caller that holds all rows in memory.
	LimitTotalSize bool
	// AllowFloat32 lets an array whose element type is exact in float32 fill Block.Float32s instead of Block.Values.
	AllowFloat32 bool

	Delimiter string // comma, semicolon, tab, pipe or space
	Decimal   string // point or comma
	Header    int    // the header's one-based line; -1 for no header and columns x1, x2, ...
	Encoding  string // a WHATWG encoding name; "" is UTF-8, and a byte-order mark overrides it

	Array    string            // a member of an .npz, or a workbook's sheet
	Channels string            // the channel axis of an array of images: first or last; none reads flat rows
	PixelMax float64           // the value of white in an array of images, or in 16-bit image files
	Image    matrix.ImageShape // the shape that images are converted to; zero fields are inferred
	// BitDepth is the number of bits that 16-bit image files use, unless PixelMax is set. If it is 0, it is inferred
	// from their brightest pixel. With IsSecondaryInput, an inferred value under MaxBitDepth is an error, because
	// the training images may have had another.
	BitDepth int
	// ClassLevel is the depth, 1 or 2, of the subdirectories that name the classes of images. 0 is like 1, except that
	// subdirectories that may be splits are an error.
	ClassLevel int

	// SettingFormatter formats an option for messages, for example as a command-line flag; nil gives `key: value`. The
	// keys are "array" and the keys of a study's dataset section. A result of "" means that the caller has no such option,
	// so messages do not suggest it.
	SettingFormatter func(key, value string) string
}

// formatAlternatives joins the settings of keys to value with "or", omitting the options that the caller lacks.
func (o Options) formatAlternatives(value string, keys ...string) string {
	var settings []string
	for _, key := range keys {
		if setting := o.FormatSetting(key, value); setting != "" {
			settings = append(settings, setting)
		}
	}
	return english.WordSeries(settings, "or")
}

// formatAdvice puts the setting of key to value into format, or returns "" if the caller lacks that option.
func (o Options) formatAdvice(format, key, value string) string {
	setting := o.FormatSetting(key, value)
	if setting == "" {
		return ""
	}
	return fmt.Sprintf(format, setting)
}

// FormatSetting returns the setting of key to value in backquotes, as SettingFormatter formats it, or "" if the caller
// has no such option.
func (o Options) FormatSetting(key, value string) string {
	if o.SettingFormatter != nil {
		setting := o.SettingFormatter(key, value)
		if setting == "" {
			return ""
		}
		return "`" + setting + "`"
	}
	if strings.ContainsAny(value, ":#,[]{}\n") {
		value = strconv.Quote(value)
	}
	if key == "ignore" || key == "columns" {
		value = "[" + value + "]"
	}
	return "`" + key + ": " + value + "`"
}

func (o Options) validate() error {
	for _, choice := range []struct {
		key, value string
		allowed    []string
	}{
		{"delimiter", o.Delimiter, listDelimiterNames()},
		{"decimal", o.Decimal, []string{"point", "comma"}},
		{"summary", o.Summary, []string{"drop", "keep"}},
		{"channels", o.Channels, []string{"first", "last", "none"}},
	} {
		if choice.value != "" && !slices.Contains(choice.allowed, choice.value) {
			return fmt.Errorf("%s is not allowed; choose from %s",
				o.FormatSetting(choice.key, choice.value), strings.Join(choice.allowed, ", "))
		}
	}
	image := o.Image
	// A side that is not set counts as equal to the other one.
	pixelCount := multiplySizes(cmp.Or(image.Height, image.Width), cmp.Or(image.Width, image.Height))
	switch {
	case o.Header < -1:
		return fmt.Errorf("%s is not allowed; give the header's line, from 1, or -1 for none",
			o.FormatSetting("header", strconv.Itoa(o.Header)))
	case o.ClassLevel < 0 || o.ClassLevel > 2:
		return fmt.Errorf("%s is not allowed; give 1 or 2", o.FormatSetting("class_level", strconv.Itoa(o.ClassLevel)))
	case o.BitDepth < 0 || o.BitDepth > MaxBitDepth:
		return fmt.Errorf("the bit depth is %d; it must be from 0 to %d", o.BitDepth, MaxBitDepth)
	case !(o.PixelMax >= 0) || math.IsInf(o.PixelMax, 0):
		return fmt.Errorf("%s is not allowed; give the value of white, above 0",
			o.FormatSetting("pixel_max", fmt.Sprint(o.PixelMax)))
	case image.Channels != 0 && image.Channels != 1 && image.Channels != 3:
		return fmt.Errorf("images cannot have %d channels; set %s or %s",
			image.Channels, o.FormatSetting("colour", "grey"), o.FormatSetting("colour", "rgb"))
	case min(image.Height, image.Width) < 0 || pixelCount > MaxImagePixels:
		return fmt.Errorf("images cannot be %d×%d; set a size of at most %s pixels, such as %s",
			image.Height, image.Width, formatCount(MaxImagePixels), o.FormatSetting("size", "64"))
	}
	return nil
}
