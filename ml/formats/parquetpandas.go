package formats

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// pandasKind classifies the columns of a DataFrame that may be stored as numbers without being measurements.
type pandasKind string

const (
	pandasIndex       pandasKind = "index"
	pandasCategorical pandasKind = "categorical"
)

// pandasMetadata is the part of the footer's "pandas" value that identifies such columns. The format is specified in
// pandas' developer guide, under "Storing pandas DataFrame objects in Apache Parquet format".
type pandasMetadata struct {
	// IndexColumns holds a field name for each stored index level, and an object for a RangeIndex, which is not stored.
	IndexColumns []any `json:"index_columns"`
	Columns      []struct {
		FieldName  any    `json:"field_name"`
		PandasType string `json:"pandas_type"`
		NumpyType  string `json:"numpy_type"`
	} `json:"columns"`
}

// nonFiniteJSON matches the literals that Python writes into JSON, which may occur in DataFrame.attrs.
var nonFiniteJSON = regexp.MustCompile(`(NaN|-?Infinity)([,\]}])`)

// readPandasKinds returns the kinds of a file's top-level fields by name. It is empty if pandas did not write the file.
func readPandasKinds(file *parquet.File, warnings *warningList) map[string]pandasKind {
	text, found := file.Lookup("pandas")
	if !found {
		return nil
	}
	var metadata pandasMetadata
	if err := json.Unmarshal([]byte(nonFiniteJSON.ReplaceAllString(text, "null$2")), &metadata); err != nil {
		warnings.add("the pandas metadata is invalid (%v), so an index is read like any other column", err)
		return nil
	}
	kinds := map[string]pandasKind{}
	for _, column := range metadata.Columns {
		name, _ := column.FieldName.(string)
		if column.PandasType == string(pandasCategorical) {
			kinds[name] = pandasCategorical
		}
		for _, kind := range []string{"timedelta", "duration", "period", "interval"} {
			if strings.HasPrefix(column.NumpyType, kind) {
				kinds[name] = pandasKind(kind)
			}
		}
	}
	for _, level := range metadata.IndexColumns {
		if name, isStored := level.(string); isStored {
			kinds[name] = pandasIndex
		}
	}
	return kinds
}

// formatReason returns why the column with this name and kind is skipped, and which option would use it.
func (k pandasKind) formatReason(name string, options Options) string {
	switch k {
	case pandasIndex:
		return formatIndexReason(name, options)
	case pandasCategorical:
		return "pandas' categorical values" + options.formatAdvice(", which %s would use as classes", "label", name)
	}
	return "pandas' " + string(k) + " values, unless " + options.FormatSetting("columns", "...") + " lists them"
}
