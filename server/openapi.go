package server

import (
	"cmp"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// document is as much of OpenAPI 3.1 as this API needs.
type document struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Servers    []docServer                        `json:"servers"`
	Paths      map[string]map[string]docOperation `json:"paths"`
	Components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]docScheme          `json:"securitySchemes"`
	} `json:"components"`
}

type docServer struct {
	URL string `json:"url"`
}

type docScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
}

type docOperation struct {
	ID          string                 `json:"operationId"`
	Summary     string                 `json:"summary"`
	Security    []map[string][]string  `json:"security"`
	Parameters  []docParameter         `json:"parameters,omitempty"`
	RequestBody *docBody               `json:"requestBody,omitempty"`
	Responses   map[string]docResponse `json:"responses"`
}

// docParameter describes a parameter. With no Name and no In, it describes a header of an answer.
type docParameter struct {
	Name        string             `json:"name,omitempty"`
	In          string             `json:"in,omitempty"`
	Description string             `json:"description"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

type docBody struct {
	Required bool                `json:"required"`
	Content  map[string]docMedia `json:"content"`
}

type docResponse struct {
	Description string                  `json:"description"`
	Headers     map[string]docParameter `json:"headers,omitempty"`
	Content     map[string]docMedia     `json:"content,omitempty"`
}

type docMedia struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

func (s *Server) getOpenAPI(x *exchange) error {
	d := s.document
	d.Servers = []docServer{{URL: cmp.Or(x.prefix(), "/")}}
	sendJSON(x, http.StatusOK, plainJSON, d)
	return nil
}

func newDocument(table []route) document {
	d := document{OpenAPI: "3.1.0", Paths: map[string]map[string]docOperation{}}
	d.Info.Title = "Legion"
	d.Info.Version = "1"
	d.Components.Schemas = namedSchemas()
	d.Components.SecuritySchemes = map[string]docScheme{
		"token":     bearerScheme("The server's token, which allows everything."),
		"userToken": bearerScheme("A user's JWT. It reaches their own conversations, and sees what was said in them."),
		"chatToken": bearerScheme("The token that can only chat. Its answers leave out calls, metadata and errors."),
	}
	for _, r := range table {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]docOperation{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = r.operation()
	}
	return d
}

func bearerScheme(description string) docScheme {
	return docScheme{Type: "http", Scheme: "bearer", Description: description}
}

func (r *route) operation() docOperation {
	op := docOperation{
		ID:        r.name,
		Summary:   r.summary,
		Security:  []map[string][]string{},
		Responses: r.problemResponses(),
	}
	if r.action != public {
		op.Security = append(op.Security, map[string][]string{"token": {}})
	}
	if r.openTo.includes(RoleUser) {
		op.Security = append(op.Security, map[string][]string{"userToken": {}})
	}
	if r.openTo.includes(RoleChat) {
		op.Security = append(op.Security, map[string][]string{"chatToken": {}})
	}
	for _, p := range r.params {
		op.Parameters = append(op.Parameters, docParameter{
			Name:        p.name,
			In:          p.in,
			Description: p.description,
			Required:    p.in == inPath,
			Schema:      p.schema(),
		})
	}
	if r.in != reflect.TypeFor[none]() {
		op.RequestBody = &docBody{
			// The bodies of cancel and fork have only optional fields, and a signal needs no value.
			Required: r.action != Manage && r.action != Signal,
			Content:  docContent(plainJSON, r.in),
		}
	}
	for _, a := range r.answers {
		op.Responses[strconv.Itoa(a.status)] = r.response(a)
	}
	return op
}

func (p param) schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: p.jsonType}
	if p.jsonType == "array" {
		schema.Items = &jsonschema.Schema{Type: "string"}
	}
	return schema
}

func (r *route) response(a answer) docResponse {
	response := docResponse{Description: a.meaning}
	if a.hasLocation {
		response.Headers = docHeader("Location", "string", "A path on this server.")
	}
	if r.out == nil && r.mediaType != "" {
		response.Content = map[string]docMedia{r.mediaType: {}}
	} else if r.out != nil && a.status != http.StatusNoContent {
		response.Content = docContent(r.mediaType, r.out)
	}
	return response
}

func docContent(mediaType string, body reflect.Type) map[string]docMedia {
	if unnamed, ok := valueSchemas[body]; ok {
		return map[string]docMedia{mediaType: {Schema: unnamed}}
	}
	return map[string]docMedia{mediaType: {Schema: schemaRef(body)}}
}

func docHeader(name, jsonType, description string) map[string]docParameter {
	return map[string]docParameter{name: {Description: description, Schema: &jsonschema.Schema{Type: jsonType}}}
}

// possibleProblems returns every kind of problem that the route can answer with.
func (r *route) possibleProblems() []*kind {
	kinds := []*kind{kindInvalid, kindForeign, kindInternal, kindUnavailable, kindClosed, kindInterrupted}
	if r.action != public {
		kinds = append(kinds, kindUnauthenticated, kindForbidden, kindSignInDown)
	}
	if r.openTo != operators {
		kinds = append(kinds, kindNotReady)
	}
	if r.method == http.MethodPost {
		kinds = append(kinds, kindTimeout, kindTooLarge, kindMediaType, kindOverloaded)
	}
	return append(kinds, r.refusals...)
}

// problemResponses has one response for each status, whose description lists the kinds that share it.
func (r *route) problemResponses() map[string]docResponse {
	responses := map[string]docResponse{}
	for _, k := range r.possibleProblems() {
		status := strconv.Itoa(k.status)
		response := responses[status]
		response.Description += "- `" + k.uri() + "`: " + k.title + "\n"
		response.Content = docContent(problemJSON, reflect.TypeFor[problem]())
		if k.status == http.StatusTooManyRequests || k.status == http.StatusServiceUnavailable {
			response.Headers = docHeader("Retry-After", "integer", "Seconds to wait before trying again.")
		}
		responses[status] = response
	}
	return responses
}
