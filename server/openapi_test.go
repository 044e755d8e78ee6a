package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/memory"
)

type openAPI struct {
	OpenAPI string
	Servers []struct{ URL string }
	Paths   map[string]map[string]struct {
		OperationID string
		Parameters  []struct{ Name, In string }
		Responses   map[string]struct {
			Description string
			Headers     map[string]json.RawMessage
			Content     map[string]struct{ Schema *jsonschema.Schema }
		}
	}
	Components struct{ Schemas json.RawMessage }
}

var documentText = sync.OnceValue(func() []byte {
	rt := must(legion.Start(context.Background(), legion.Config{Store: memory.New()}))
	defer rt.Close()
	w := httptest.NewRecorder()
	api := must(server.New(rt, server.Options{NoToken: true}))
	api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/openapi.json", nil))
	return w.Body.Bytes()
})

var document = sync.OnceValue(func() (d openAPI) {
	must(0, json.Unmarshal(documentText(), &d))
	return d
})

// validators are the document's schemas by reference, closed so that an undocumented field fails.
var validators = sync.OnceValue(func() map[string]*jsonschema.Resolved {
	const prefix = "#/components/schemas/"
	var schemas map[string]*jsonschema.Schema
	asDefs := strings.ReplaceAll(string(document().Components.Schemas), prefix, "#/$defs/")
	must(0, json.Unmarshal([]byte(asDefs), &schemas))
	for _, s := range schemas {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	resolved := map[string]*jsonschema.Resolved{}
	for name := range schemas {
		root := &jsonschema.Schema{Ref: "#/$defs/" + name, Defs: schemas}
		resolved[prefix+name] = must(root.CloneSchemas().Resolve(nil))
	}
	return resolved
})

func validate(ref, body string) error {
	var value any
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		return err
	}
	return validators()[ref].Validate(value)
}

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

// conforms checks an answer's status, headers, media type and body. Every test's requests pass through it.
func conforms(method, path string, got response) error {
	for pattern, operations := range document().Paths {
		op, known := operations[strings.ToLower(method)]
		if !known || !must(regexp.MatchString("^"+wildcard.ReplaceAllString(pattern, "[^/]+")+"$", path)) {
			continue
		}
		want, known := op.Responses[strconv.Itoa(got.status)]
		if !known {
			return errors.New("the status is not documented")
		}
		for name := range want.Headers {
			if got.header.Get(name) == "" {
				return fmt.Errorf("there is no %s", name)
			}
		}
		if want.Content == nil && got.body == "" {
			return nil
		}
		mediaType, _, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
		media, known := want.Content[mediaType]
		switch {
		case !known:
			return fmt.Errorf("%s is not documented", mediaType)
		case got.status >= 400 && !strings.Contains(want.Description, "`"+as[problem](got).Type+"`"):
			return errors.New("the problem is not documented")
		case media.Schema == nil:
			return nil
		}
		return validate(media.Schema.Ref, got.body)
	}
	if method == http.MethodHead {
		return nil
	}
	return validate("#/components/schemas/Problem", got.body)
}

func TestDocumentIsWhole(t *testing.T) {
	equal(t, document().OpenAPI, "3.1.0")
	for _, ref := range regexp.MustCompile(`"\$ref":"([^"]*)"`).FindAllSubmatch(documentText(), -1) {
		if validators()[string(ref[1])] == nil {
			t.Errorf("%s refers to nothing", ref[1])
		}
	}
	ids := map[string]bool{}
	for path, operations := range document().Paths {
		for _, op := range operations {
			equal(t, op.OperationID == "" || ids[op.OperationID], false)
			ids[op.OperationID] = true
			var declared []string
			for _, p := range op.Parameters {
				if p.In == "path" {
					declared = append(declared, "{"+p.Name+"}")
				}
			}
			equal(t, fmt.Sprint(declared), fmt.Sprint(wildcard.FindAllString(path, -1)))
		}
	}
}

func TestDocumentRefusesWrongAnswers(t *testing.T) {
	header := http.Header{"Content-Type": {"application/json"}}
	const good = `{"agent_id":"a","turn":1,"status":"idle","result":"hi","usage":{"input_tokens":0,"output_tokens":0}}`
	equal(t, conforms("POST", "/chat", response{t, 200, header, good}), nil)
	for from, to := range map[string]string{
		`"idle"`:            `"done"`,
		`"turn":1`:          `"turn":1,"more":2`,
		`"input_tokens":0,`: ``,
	} {
		if conforms("POST", "/chat", response{t, 200, header, strings.Replace(good, from, to, 1)}) == nil {
			t.Errorf("%s passed for %s", to, from)
		}
	}
}

func TestManualListsEveryRouteAndProblem(t *testing.T) {
	manual := string(must(os.ReadFile("../docs/api.md")))
	for path, operations := range document().Paths {
		for method := range operations {
			contains(t, manual, "`"+strings.ToUpper(method)+" "+path+"`")
		}
	}
	for _, kind := range regexp.MustCompile(`urn:legion:problem:([a-z-]+)`).FindAllSubmatch(documentText(), -1) {
		contains(t, manual, "`"+string(kind[1])+"`")
	}
}
