package postgresconn

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"belfry/internal/connection/database"
	"belfry/internal/expression"
)

// A cellWriter appends a value that is not NULL as JSON.
type cellWriter func(out, value []byte) ([]byte, error)

func (w cellWriter) append(out, value []byte) ([]byte, error) {
	if value == nil {
		return append(out, "null"...), nil
	}
	return w(out, value)
}

func always(write func(out, value []byte) []byte) cellWriter {
	return func(out, value []byte) ([]byte, error) { return write(out, value), nil }
}

// writerFor asks for the binary form where the server's settings can change the text's, or round it.
func writerFor(oid uint32) (format int16, writer cellWriter) {
	switch oid {
	case pgtype.ByteaOID:
		return pgtype.BinaryFormatCode, always(database.AppendBinary)
	case pgtype.Float4OID, pgtype.Float8OID:
		return pgtype.BinaryFormatCode, always(appendFloat)
	}
	types := pgtype.NewMap()
	if known, ok := types.TypeForOID(oid); ok && oid != pgtype.BoxArrayOID {
		if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
			return pgtype.TextFormatCode, arrayWriter(types, textWriter(array.ElementType.OID))
		}
	}
	return pgtype.TextFormatCode, textWriter(oid)
}

// textWriter keeps the server's own text for a type that JSON has no form for.
func textWriter(oid uint32) cellWriter {
	switch oid {
	case pgtype.BoolOID:
		return always(func(out, value []byte) []byte { return strconv.AppendBool(out, string(value) == "t") })
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return always(database.AppendNumber)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return always(database.AppendTime)
	case pgtype.JSONOID, pgtype.JSONBOID:
		return database.AppendJSON
	case pgtype.ByteaOID:
		return func(out, value []byte) ([]byte, error) {
			data, err := hex.DecodeString(strings.TrimPrefix(string(value), `\x`))
			return database.AppendBinary(out, data), err
		}
	}
	return always(database.AppendText)
}

func appendFloat(out, value []byte) []byte {
	var f float64
	if len(value) == 4 {
		f = float64(math.Float32frombits(binary.BigEndian.Uint32(value)))
	} else if len(value) == 8 {
		f = math.Float64frombits(binary.BigEndian.Uint64(value))
	}
	switch {
	case math.IsInf(f, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(out, `"-Infinity"`...)
	}
	return database.AppendNumber(out, strconv.AppendFloat(nil, f, 'f', -1, max(len(value)*8, 32)))
}

func arrayWriter(types *pgtype.Map, element cellWriter) cellWriter {
	return func(out, value []byte) ([]byte, error) {
		var array pgtype.Array[pgtype.Text]
		if err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, value, &array); err != nil {
			return nil, err
		}
		return appendArray(out, array.Elements, array.Dims, element)
	}
}

func appendArray(out []byte, elements []pgtype.Text, dimensions []pgtype.ArrayDimension, element cellWriter) (_ []byte, err error) {
	if len(elements) == 0 {
		return append(out, "[]"...), nil
	}
	separator := byte('[')
	for part := range slices.Chunk(elements, max(len(elements)/int(dimensions[0].Length), 1)) {
		out = append(out, separator)
		separator = ','
		switch {
		case len(dimensions) > 1:
			out, err = appendArray(out, part, dimensions[1:], element)
		case part[0].Valid:
			out, err = element(out, []byte(part[0].String))
		default:
			out = append(out, "null"...)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

// paramText is a value as the server reads it. A list is an array, unless JSON or text is wanted. nil is NULL.
func paramText(value any, oid uint32) []byte {
	items, isList := value.([]any)
	switch {
	case value == nil:
		return nil
	case isList && !slices.Contains([]uint32{pgtype.JSONOID, pgtype.JSONBOID, pgtype.TextOID, pgtype.VarcharOID}, oid):
		return []byte(arrayText(items, oid == pgtype.JSONArrayOID || oid == pgtype.JSONBArrayOID))
	}
	return append([]byte{}, expression.Text(value)...)
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayText(items []any, ofJSON bool) string {
	texts := make([]string, len(items))
	for i, item := range items {
		inner, isList := item.([]any)
		switch {
		case item == nil:
			texts[i] = "NULL"
		case isList && !ofJSON:
			texts[i] = arrayText(inner, false)
		default:
			texts[i] = `"` + arrayEscapes.Replace(expression.Text(item)) + `"`
		}
	}
	return "{" + strings.Join(texts, ",") + "}"
}
