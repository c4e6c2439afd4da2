// Package browser runs each *.test.ts file here in Chromium, against the real binary.
package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/store/storetest"

	// The binary is built outside this process, so only an import tells Go's test cache when it has changed.
	_ "belfry/web"
)

const modules = "../../node_modules"

func TestBrowser(t *testing.T) {
	chromium := requireTools(t)
	binary := filepath.Join(t.TempDir(), "belfry")
	run(t, exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "belfry/cmd/belfry"))

	// Node finds packages by looking upwards from the file that imports them.
	bundles, err := os.MkdirTemp(modules, ".browser-tests-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(bundles) })

	files, _ := filepath.Glob("*.test.ts")
	for _, file := range files {
		name := strings.TrimSuffix(file, ".test.ts")
		t.Run(name, func(t *testing.T) {
			bundle := filepath.Join(bundles, name+".mjs")
			run(t, exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", "esbuild"), file, "--outfile="+bundle,
				"--bundle", "--packages=external", "--platform=node", "--format=esm", "--sourcemap=inline", "--log-level=warning"))
			node := exec.CommandContext(t.Context(), "node", "--enable-source-maps", "--test-reporter=spec", bundle)
			node.Env = append(os.Environ(), "BINARY="+binary, "CHROMIUM="+chromium,
				"SHOTS="+os.Getenv("SHOTS"), "ONLY="+os.Getenv("ONLY"))
			if name == "reports" {
				node.Env = append(node.Env, "DATABASE="+storetest.PostgresURL(t))
			}
			run(t, node)
		})
	}
}

// requireTools returns Chromium's path. Without the tools it skips the test, except in CI.
func requireTools(t *testing.T) string {
	t.Helper()
	missing := t.Skipf
	if os.Getenv("CI") == "true" {
		missing = t.Fatalf
	}
	if _, err := exec.LookPath("node"); err != nil {
		missing("browser tests need Node.js: %v", err)
	}
	if _, err := os.Stat(filepath.Join(modules, "playwright-core")); err != nil {
		missing("browser tests need npm ci: %v", err)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing("browser tests need chromium on the PATH")
	return ""
}

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	command.Stdout, command.Stderr = t.Output(), t.Output()
	if err := command.Run(); err != nil {
		t.Fatalf("%s: %v", command.Args[0], err)
	}
}
