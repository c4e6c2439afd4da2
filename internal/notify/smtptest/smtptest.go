// Package smtptest starts a real mail server, aiosmtpd, on loopback.
package smtptest

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/certtest"
)

// The one account. The server also takes any OAuth2 token for it that begins with "good".
const (
	User     = "belfry@example.com"
	Password = "mail-password"
)

// python is Debian's, which has its packages whatever else is on the PATH.
const python = "/usr/bin/python3"

//go:embed server.py
var script string

// A Server takes mail only after sign-in. It lasts until the test ends.
type Server struct {
	Address string
	// Authority is its certificate, as PEM.
	Authority string

	t   testing.TB
	dir string
}

// Start starts a server whose security is "starttls" or "none". Without aiosmtpd it skips the test, except in CI.
func Start(t testing.TB, security string) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir()}
	var err error
	s.Authority, err = certtest.Write(s.dir)
	s.must(err)
	var complaints bytes.Buffer
	program := exec.CommandContext(context.Background(), python, "-c", script, s.dir, security)
	program.Stderr = &complaints
	lifeline, inErr := program.StdinPipe()
	output, outErr := program.StdoutPipe()
	s.must(errors.Join(inErr, outErr))
	var port int
	if err = program.Start(); err == nil {
		_, err = fmt.Fscan(output, &port)
	}
	stop := func() {
		_ = lifeline.Close()
		_ = program.Wait()
	}
	if err != nil {
		stop()
		if os.Getenv("CI") != "true" {
			t.Skip("aiosmtpd does not start: ", err, complaints.String())
		}
		t.Fatal(err, complaints.String())
	}
	t.Cleanup(stop)
	s.Address = fmt.Sprint("127.0.0.1:", port)
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// A Mail is one that the server took, as a mail program would read it.
type Mail struct {
	Recipients []string
	Header     mail.Header
	Subject    string
	// Parts has each part's text by its file's name or, if it is no file, by its type.
	Parts map[string]string
}

// Mails returns all that the server has taken, in order.
func (s *Server) Mails() []Mail {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(s.dir, "*.mail"))
	s.must(err)
	var mails []Mail
	for _, file := range files {
		stored, err := os.ReadFile(file)
		s.must(err)
		recipients, content, _ := bytes.Cut(stored, []byte("\n"))
		message, err := mail.ReadMessage(bytes.NewReader(content))
		s.must(err)
		read := Mail{Header: message.Header, Parts: map[string]string{}}
		read.Subject, err = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		s.must(errors.Join(err, json.Unmarshal(recipients, &read.Recipients)))
		s.readPart(read.Parts, message.Header.Get("Content-Type"), "", message.Body)
		mails = append(mails, read)
	}
	return mails
}

func (s *Server) readPart(parts map[string]string, contentType, fileName string, body io.Reader) {
	s.t.Helper()
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	s.must(err)
	if fileName != "" {
		text, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, body))
		s.must(err)
		parts[fileName] = string(text)
		return
	}
	if !strings.HasPrefix(mediaType, "multipart/") {
		text, err := io.ReadAll(body)
		s.must(err)
		parts[mediaType] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return
	}
	reader := multipart.NewReader(body, parameters["boundary"])
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return
		}
		s.must(err)
		s.readPart(parts, part.Header.Get("Content-Type"), part.FileName(), part)
	}
}
