// Package dashboard holds the files of the operator's page, and shapes a story for it to draw.
// The page acts only through the HTTP API, like any other client, and has no data of its own.
package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"path"
)

// Policy lets the page load only its own files, and never make markup of a string.
const Policy = "default-src 'none'; " +
	"script-src 'self'; " +
	"style-src 'self'; " +
	"img-src 'self' data:; " +
	"connect-src 'self'; " +
	"base-uri 'none'; " +
	"form-action 'none'; " +
	"frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

var (
	//go:embed assets
	assets embed.FS
	//go:embed index.html
	index string
	page  = template.Must(template.New("").Parse(index))
)

// mediaTypes gives the type of each extension. The system's table is not used,
// since on Windows it can call a script plain text.
var mediaTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
}

// Page returns the HTML of a page that finds its files under the relative URL folder.
func Page(folder string) ([]byte, error) {
	var b bytes.Buffer
	err := page.Execute(&b, folder)
	return b.Bytes(), err
}

// File returns one of the files that the page loads.
func File(name string) (content []byte, mediaType string, ok bool) {
	content, err := assets.ReadFile("assets/" + name)
	return content, mediaTypes[path.Ext(name)], err == nil
}
