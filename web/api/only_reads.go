package api

import (
	"bytes"
	"io"
	"strconv"

	"github.com/labstack/echo/v4"
)

// These are the values of op.onlyReads.

func always(echo.Context) bool { return true }

func dryRunInQuery(c echo.Context) bool {
	dryRun, _ := strconv.ParseBool(c.QueryParam("dry_run"))
	return dryRun
}

// dryRunInBody leaves the body to be read again, with any error that ended it.
func dryRunInBody(c echo.Context) bool {
	r := c.Request()
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
	var asked struct {
		DryRun bool `json:"dry_run"`
	}
	return err == nil && jsonFormat.Unmarshal(body, &asked) == nil && asked.DryRun
}
