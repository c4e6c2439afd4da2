package problem

import (
	"strconv"
	"strings"
)

// Field is the path of a named field below path.
func Field(path, name string) string { return strings.TrimPrefix(shorten(path)+"."+name, ".") }

// Item is the path of an item of the list at path.
func Item(path string, index int) string { return shorten(path) + "[" + strconv.Itoa(index) + "]" }

// shorten keeps a huge field name from being copied once for each value below it.
func shorten(path string) string {
	if len(path) > 200 {
		return strings.ToValidUTF8(path[:200], "")
	}
	return path
}
