package mysqlconn

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/connection/database"
	"belfry/internal/expression"
)

var offsetZone = regexp.MustCompile(`^[+-]\d\d:\d\d$`)

// fixedOffset is "" for a zone whose clocks may change, which includes GMT, as London's is called so in winter.
func fixedOffset(zone string) string {
	switch {
	case offsetZone.MatchString(zone):
		return zone
	case zone == "UTC" || zone == "Etc/UTC":
		return "+00:00"
	}
	return ""
}

func (s *session) appendCell(out []byte, columnType string, value driver.Value) ([]byte, error) {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...), nil
	case int64:
		return strconv.AppendInt(out, value, 10), nil
	case uint64:
		return strconv.AppendUint(out, value, 10), nil
	case float32:
		return database.AppendNumber(out, strconv.AppendFloat(nil, float64(value), 'f', -1, 32)), nil
	case float64:
		return database.AppendNumber(out, strconv.AppendFloat(nil, value, 'f', -1, 64)), nil
	case []byte:
		return s.appendBytes(out, columnType, value)
	}
	return nil, fmt.Errorf("the driver gave a %T", value)
}

func (s *session) appendBytes(out []byte, columnType string, value []byte) ([]byte, error) {
	switch {
	case columnType == "DECIMAL" || columnType == "UNSIGNED BIGINT":
		return database.AppendNumber(out, value), nil
	case columnType == "BIT":
		return new(big.Int).SetBytes(value).Append(out, 10), nil
	case columnType == "JSON":
		return database.AppendJSON(out, value)
	case columnType == "DATETIME":
		return database.AppendTime(out, value), nil
	case columnType == "TIMESTAMP":
		return database.AppendTime(out, []byte(string(value)+s.offset)), nil
	case strings.HasSuffix(columnType, "BLOB"), strings.HasSuffix(columnType, "BINARY"), columnType == "GEOMETRY", columnType == "VECTOR":
		return database.AppendBinary(out, value), nil
	}
	return database.AppendText(out, value), nil
}

// paramValue sends as text a number that no binary form holds exactly, and a list or a map as JSON.
func paramValue(value any) driver.Value {
	switch value := value.(type) {
	case nil, bool, float64:
		return value
	case int:
		return int64(value)
	case json.Number:
		if unsigned, err := strconv.ParseUint(string(value), 10, 64); err == nil {
			return unsigned
		}
	}
	return expression.Text(value)
}
