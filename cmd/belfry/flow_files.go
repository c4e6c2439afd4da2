package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// A flowFile is a file that should hold a flow.
type flowFile struct {
	Path     string       `json:"file"`
	Slug     string       `json:"slug"`
	Problems problem.List `json:"problems,omitempty"`

	source   []byte
	document flow.Document
}

// readFlowFiles parses files, and those in folders. What is wrong inside a file is in its Problems.
func readFlowFiles(paths []string, stdin io.Reader) ([]*flowFile, error) {
	var files []*flowFile
	bySlug := map[string]*flowFile{}
	for _, given := range paths {
		found, err := flowPaths(given)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			file, err := readFlowFile(path, stdin)
			if err != nil {
				return nil, err
			}
			if other := bySlug[file.Slug]; other != nil && other.Path == path {
				continue
			} else if other != nil {
				file.Problems.Add("", "would be the flow %q, as %s is; rename one of the files", file.Slug, other.Path)
			}
			files = append(files, file)
			bySlug[file.Slug] = file
		}
	}
	return files, nil
}

func flowPaths(root string) ([]string, error) {
	if info, err := os.Stat(root); root == "-" || err == nil && !info.IsDir() {
		return []string{filepath.Clean(root)}, nil
	} else if err != nil {
		return nil, err
	}
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file", root)
	}
	return paths, err
}

// readFlowFile takes the slug from the file's name or, for standard input, from the flow's.
func readFlowFile(path string, stdin io.Reader) (*flowFile, error) {
	source, err := readInput(path, stdin, flow.MaxBytes)
	if err != nil {
		return nil, err
	}
	file := &flowFile{Path: path, source: source, Slug: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	file.document, err = flow.Parse(source)
	file.Problems, _ = errors.AsType[problem.List](err)
	if path == "-" {
		file.Slug = flow.Slug(file.document.Name)
	} else if flow.CheckSlug(file.Slug) != nil {
		file.Slug = flow.Slug(file.Slug)
	}
	return file, nil
}

// readInput reads a file, or standard input for "-". It stops one byte past the limit, which the parser then names.
func readInput(path string, stdin io.Reader, limit int64) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	return io.ReadAll(io.LimitReader(stdin, limit+1))
}

// blame records problems with the document, with the lines that they are on.
func (f *flowFile) blame(problems problem.List) {
	if problems != nil {
		f.Problems = flow.Locate(f.source, problems)
	}
}

// printProblems writes FILE:LINE: as compilers do, for editors to jump to. It returns how many files have any.
func printProblems(w io.Writer, files []*flowFile) (faulty int) {
	for _, file := range files {
		for _, p := range file.Problems {
			place := file.Path
			if p.Line > 0 {
				place = fmt.Sprintf("%s:%d", place, p.Line)
			}
			p.Line = 0
			fmt.Fprintf(w, "%s: %s\n", place, plain(p.String()))
		}
		if file.Problems != nil {
			faulty++
		}
	}
	return faulty
}

// writeFlowFile keeps a flow in a folder, readable only by its owner: it may hold tokens as plain text.
func writeFlowFile(folder, slug string, document flow.Document) error {
	if err := flow.CheckSlug(slug); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, slug+".yaml"), document.YAML(), 0o600)
}
