package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// document holds each object of a schema, by its JSON Pointer.
type document struct {
	objects map[string]map[string]any
	// resources are the objects that a reference can be relative to.
	resources []string
	// anchors lists the objects that have each anchor.
	anchors map[string][]string
}

var escape = strings.NewReplacer("~", "~0", "/", "~1")

// checkLoops refuses a schema that leads back to itself without going into a part of the
// value. Checking a value against it would overflow the stack, which ends the process.
func checkLoops(raw json.RawMessage) error {
	root, err := decode(raw)
	if err != nil {
		return err
	}
	d := &document{objects: map[string]map[string]any{}, anchors: map[string][]string{}}
	d.add("", root)
	onPath := map[string]bool{}
	var loops func(at string) bool
	loops = func(at string) bool {
		if open, seen := onPath[at]; seen {
			return open
		}
		onPath[at] = true
		found := slices.ContainsFunc(d.inPlace(at), loops)
		onPath[at] = false
		return found
	}
	for _, at := range slices.Sorted(maps.Keys(d.objects)) {
		if loops(at) {
			return fmt.Errorf("from #%.200s its references go round in a circle: "+
				"only a property or an item may refer back", at)
		}
	}
	return nil
}

func (d *document) add(at string, value any) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			d.add(at+"/"+strconv.Itoa(i), item)
		}
	case map[string]any:
		d.objects[at] = value
		id, hasID := value["$id"].(string)
		if hasID || at == "" {
			d.resources = append(d.resources, at)
		}
		_, oldAnchor, _ := strings.Cut(id, "#")
		for _, name := range []any{value["$anchor"], value["$dynamicAnchor"], oldAnchor} {
			if name, _ := name.(string); name != "" {
				d.anchors[name] = append(d.anchors[name], at)
			}
		}
		for name, member := range value {
			d.add(at+"/"+escape.Replace(name), member)
		}
	}
}

// inPlace returns the schemas that the one at a pointer applies to the same value.
func (d *document) inPlace(at string) (next []string) {
	for keyword, value := range d.objects[at] {
		inner := at + "/" + keyword
		switch value := value.(type) {
		case string:
			if keyword == "$ref" || keyword == "$dynamicRef" {
				next = append(next, d.targets(value)...)
			}
		case []any:
			if keyword == "allOf" || keyword == "anyOf" || keyword == "oneOf" {
				for i := range value {
					next = append(next, inner+"/"+strconv.Itoa(i))
				}
			}
		case map[string]any:
			switch keyword {
			case "not", "if", "then", "else":
				next = append(next, inner)
			case "dependentSchemas", "dependencies":
				for name := range value {
					next = append(next, inner+"/"+escape.Replace(name))
				}
			}
		}
	}
	return next
}

// targets returns all that a reference could mean, since it does not track base URIs.
func (d *document) targets(ref string) (found []string) {
	u, err := url.Parse(ref)
	if err != nil {
		return nil
	}
	if u.Fragment != "" && u.Fragment[0] != '/' {
		return d.anchors[u.Fragment]
	}
	for _, at := range d.resources {
		id, _ := d.objects[at]["$id"].(string)
		if mayName(u, id) {
			found = append(found, at+u.Fragment)
		}
	}
	return found
}

// mayName reports whether a reference could mean the resource with this id, under some base URI.
func mayName(ref *url.URL, id string) bool {
	if ref.Path == "" || strings.HasSuffix(ref.Path, ".") {
		return true
	}
	named, err := url.Parse(id)
	return err == nil && path.Base(named.Path) == path.Base(ref.Path)
}
