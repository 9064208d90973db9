package formats

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// valueConverter converts the non-null values of a Parquet column.
type valueConverter struct {
	toNumber func(parquet.Value) float64 // nil if the column's type is not numeric
	toText   func(parquet.Value) string
	kind     cellKind // the kind of toNumber's results
}

func newValueConverter(column *parquet.Column, element format.SchemaElement) valueConverter {
	if _, isFloat16 := element.LogicalType.Value.(*format.Float16Type); isFloat16 {
		return newFloatConverter(32, func(v parquet.Value) float64 {
			return float64(float16.Frombits(uint16(decodeUnsigned(v.ByteArray()))).Float32())
		})
	}
	var logical format.LogicalTypeValue
	if l := column.Type().LogicalType(); l != nil {
		logical = l.Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return newDecimalConverter(logical.Scale)
	case *format.DateType:
		return valueConverter{toText: func(v parquet.Value) string {
			const secondsPerDay = 86400
			return time.Unix(secondsPerDay*int64(v.Int32()), 0).UTC().Format(time.DateOnly)
		}}
	case *format.TimestampType:
		return newTimeConverter(logical.Unit, "2006-01-02 15:04:05.999999999")
	case *format.TimeType:
		return newTimeConverter(logical.Unit, "15:04:05.999999999")
	case *format.UUIDType:
		return valueConverter{toText: func(v parquet.Value) string {
			b := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}}
	case *format.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - uint(logical.BitWidth))
			return valueConverter{
				toNumber: func(v parquet.Value) float64 { return float64(v.Uint64() & mask) },
				toText:   func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&mask, 10) },
				kind:     numberCell,
			}
		}
	}
	switch column.Type().Kind() {
	case parquet.Boolean:
		return valueConverter{
			toNumber: func(v parquet.Value) float64 { return float64(v.Byte()) },
			toText:   func(v parquet.Value) string { return formatBool(v.Boolean()) },
			kind:     boolCell,
		}
	case parquet.Int32, parquet.Int64:
		return valueConverter{
			toNumber: func(v parquet.Value) float64 { return float64(readInteger(v)) },
			toText:   parquet.Value.String,
			kind:     numberCell,
		}
	case parquet.Float:
		return newFloatConverter(32, func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Double:
		return newFloatConverter(64, parquet.Value.Double)
	case parquet.Int96: // A deprecated timestamp type. The prefix keeps its text from parsing as a number.
		return valueConverter{toText: func(v parquet.Value) string { return "time " + v.String() }}
	}
	return valueConverter{toText: func(v parquet.Value) string { return string(v.ByteArray()) }}
}

func readInteger(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func newFloatConverter(bits int, toNumber func(parquet.Value) float64) valueConverter {
	toText := func(v parquet.Value) string { return formatNumber(toNumber(v), bits) }
	return valueConverter{toNumber: toNumber, toText: toText, kind: numberCell}
}

// newDecimalConverter converts a DECIMAL by parsing its digits, so that it rounds as the same number in a text file does.
func newDecimalConverter(scale int32) valueConverter {
	formatDigits := func(v parquet.Value) string {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return v.String()
		}
		bytes := v.ByteArray() // big-endian two's complement
		n := new(big.Int).SetBytes(bytes)
		if len(bytes) > 0 && bytes[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
		}
		return n.String()
	}
	exponent := fmt.Sprintf("e%d", -scale)
	converter := newFloatConverter(64, func(v parquet.Value) float64 {
		value, _ := parseUngrouped(formatDigits(v)+exponent, '.')
		return value
	})
	if scale == 0 {
		converter.toText = formatDigits // float64 would lose digits of a long id.
	}
	return converter
}

func newTimeConverter(unit format.TimeUnit, layout string) valueConverter {
	perSecond := int64(1e9)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		perSecond = 1e3
	case *format.MicroSeconds:
		perSecond = 1e6
	}
	return valueConverter{toText: func(v parquet.Value) string {
		ticks := readInteger(v)
		return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)).UTC().Format(layout)
	}}
}

// readNumber reads a value as a number. Text is parsed with a decimal point.
func (c valueConverter) readNumber(v parquet.Value) (float64, cellKind) {
	switch {
	case v.IsNull():
		return math.NaN(), missingCell
	case c.toNumber == nil:
		if value, kind := parseCell(c.toText(v), '.'); kind != groupedCell {
			return value, kind
		}
		return math.NaN(), textCell // 1,234 is ambiguous: the comma may be a decimal mark.
	}
	value := c.toNumber(v)
	if math.IsNaN(value) {
		return value, missingCell
	}
	return value, c.kind
}

// readText reads a value as text; a null is "".
func (c valueConverter) readText(v parquet.Value) string {
	if v.IsNull() {
		return ""
	}
	return c.toText(v)
}
