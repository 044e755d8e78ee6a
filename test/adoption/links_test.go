//go:build unix

package adoption

import (
	"regexp"
	"strings"
	"testing"
)

func TestAnAppLinksOnlyWhatItImports(t *testing.T) {
	s := newShell(t)
	const heavy = `openai|anthropic|genai|quickjs|modelcontextprotocol|websocket|cobra|grpc|` +
		`legion/(model|sandbox|tool|server|cli|config)\b`
	stores := map[string]string{"memory": "store/memory", "sqlite": "sqlite", "postgres": "postgres|jackc"}
	for name, own := range stores {
		unwanted := heavy
		for other, packages := range stores {
			if other != name {
				unwanted += "|" + packages
			}
		}
		linked := s.run("go", "list", "-C", checkout, "-deps", ".", "./agent", "./store/"+name)
		if !regexp.MustCompile(own).MatchString(linked) {
			t.Errorf("the pattern of %s matches none of its packages", name)
		}
		if found := regexp.MustCompile(".*("+unwanted+").*").FindAllString(linked, -1); found != nil {
			t.Errorf("an app on %s links %q", name, found)
		}
	}
}

func TestOnlyAnAppThatAsksForBedrockOrVertexLinksThem(t *testing.T) {
	s := newShell(t)
	clouds := regexp.MustCompile(`.*(aws-sdk-go|anthropic-sdk-go/v2/(bedrock|vertex)).*`)
	if !clouds.MatchString(s.run("go", "list", "-C", checkout, "-deps", "-test", "./test/recordings")) {
		t.Error("the pattern matches nothing in a program that uses both")
	}
	if found := clouds.FindAllString(s.run("go", "list", "-C", checkout, "-deps", "./cmd/legion"), -1); found != nil {
		t.Errorf("the legion command links %q", found)
	}
}

func TestTheTourLinksNothingThatIsSlowToBuildAndThatItDoesNotUse(t *testing.T) {
	s := newShell(t)
	tour := s.run("go", "list", "-C", checkout, "-deps", "./cli/tour")
	whole := s.run("go", "list", "-C", checkout, "-deps", "./cmd/legion")
	// The Prometheus exporter is not in this list, since protoactor imports it.
	for _, unwanted := range []string{
		"openai-go", "anthropic-sdk-go", "google.golang.org/genai", "modelcontextprotocol",
		"otel/exporters/otlp", "google.golang.org/grpc", "jackc/pgx",
	} {
		if !strings.Contains(whole, unwanted) {
			t.Errorf("%s matches no package of the legion command", unwanted)
		}
		if strings.Contains(tour, unwanted) {
			t.Errorf("the tour links %s", unwanted)
		}
	}
}

// Compiling for the other platforms takes minutes. This finds a package that has no files for one without cgo.
func TestEveryPlatformHasItsPackages(t *testing.T) {
	s := newShell(t)
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			linked := s.with("GOOS="+system, "GOARCH="+arch).run("go", "list", "-C", checkout, "-deps", "./cmd/legion")
			if !strings.Contains(linked, module+"/sandbox\n") {
				t.Errorf("%s/%s has no sandbox", system, arch)
			}
		}
	}
}
