package site

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"belfry/templates"
)

// How long a repeat is recognised. A page's replies are large, and its script soon gives a key up.
const (
	pageRepeatWindow = 10 * time.Minute
	apiRepeatWindow  = 24 * time.Hour
)

// A keptReply is what a repeat of a request is answered with.
type keptReply struct {
	Status int
	Header http.Header
	Body   []byte
}

// actOnce makes every route safe to repeat: the same request with the same key gets the first one's reply.
func (s *Site) actOnce(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		key := repeatKey(c)
		// Signing in and joining, which need no role, cannot take effect twice.
		if key == "" || Actor(c).Role == "" {
			return next(c)
		}
		if rule := s.rules[c.Request().Method+" "+c.Path()]; rule.OwnKeys || rule.OnlyReads != nil && rule.OnlyReads(c) {
			return next(c)
		}
		request, err := requestDigest(c)
		if err != nil {
			return err
		}
		credential := cmp.Or(bearerToken(c), s.SecretCookie(c, SessionCookie))
		identity := fmt.Sprintf("%q %q %x", credential, key, request)
		window := pageRepeatWindow
		if isAPI(c) {
			window = apiRepeatWindow
		}
		var failure error
		earlier, err := s.App.Once(c.Request().Context(), identity, window, func() (reply []byte) {
			reply, failure = recordReply(c, next)
			return reply
		})
		if earlier != nil {
			return replay(c, earlier)
		}
		return cmp.Or(err, failure)
	}
}

// repeatKey is what the sender calls this action. A form carries one for when no script has sent it.
func repeatKey(c echo.Context) string {
	r := c.Request()
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return ""
	}
	return cmp.Or(r.Header.Get("Idempotency-Key"), r.PostForm.Get(templates.OnceField))
}

// requestDigest covers all that a request asks for, and leaves its body to be read again.
func requestDigest(c echo.Context) ([]byte, error) {
	r := c.Request()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "The request cannot be read: "+err.Error())
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%s %q %q %q", r.Method, r.URL.RequestURI(), r.PostForm.Encode(), body)
	if r.MultipartForm == nil {
		return digest.Sum(nil), nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.MultipartForm.File)) {
		file, _, err := r.FormFile(name)
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(digest, file)
		if err := cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return digest.Sum(nil), nil
}

// recordReply runs a handler, and returns its reply unless that is a refusal or a failure.
func recordReply(c echo.Context, handle echo.HandlerFunc) ([]byte, error) {
	// A sender who hangs up must not leave the action done and its reply unwritten.
	c.SetRequest(c.Request().WithContext(context.WithoutCancel(c.Request().Context())))
	response := c.Response()
	recorder := &replyRecorder{ResponseWriter: response.Writer}
	response.Writer = recorder
	defer func() { response.Writer = recorder.ResponseWriter }()
	if err := handle(c); err != nil || response.Status >= http.StatusBadRequest {
		return nil, err
	}
	header := response.Header().Clone()
	// The body is kept as it was before compression.
	header.Del(echo.HeaderContentEncoding)
	return json.Marshal(keptReply{Status: response.Status, Header: header, Body: recorder.body.Bytes()})
}

type replyRecorder struct {
	http.ResponseWriter
	body bytes.Buffer
}

// Write succeeds even if the sender has gone, since the reply is then there for their repeat.
func (r *replyRecorder) Write(p []byte) (int, error) {
	_, _ = r.ResponseWriter.Write(p)
	return r.body.Write(p)
}

func (r *replyRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func replay(c echo.Context, encoded []byte) error {
	var reply keptReply
	if err := json.Unmarshal(encoded, &reply); err != nil {
		return fmt.Errorf("reading a kept reply: %w", err)
	}
	response := c.Response()
	maps.Copy(response.Header(), reply.Header)
	response.WriteHeader(reply.Status)
	if len(reply.Body) == 0 {
		return nil
	}
	_, err := response.Write(reply.Body)
	return err
}
