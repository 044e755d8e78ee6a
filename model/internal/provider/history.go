package provider

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/rawjson"
)

// Repair returns a copy of a history in the form that providers accept:
//   - it has only user, assistant and tool messages, none of them empty, and
//     neither begins nor ends with the assistant;
//   - call ids are unique and match validID, names are valid, and arguments are a JSON object;
//   - images are of a type that models read, and files are named PDFs or text.
//
// A message's repair depends only on those before it, so prompt caches keep hitting.
func Repair(history []agent.Message, validID *regexp.Regexp) []agent.Message {
	ids := callIDs{valid: validID, used: map[string]bool{}, open: map[string][]string{}}
	repaired := make([]agent.Message, 0, len(history)+1)
	for _, m := range history {
		switch m.Role {
		case agent.RoleAssistant:
			if IsBlank(m.Content) && len(m.ToolCalls) == 0 {
				continue
			}
			if len(repaired) == 0 {
				opening := agent.Message{Role: agent.RoleUser, Content: "(earlier messages are not shown)"}
				repaired = append(repaired, opening)
			}
			m.ToolCalls = repairCalls(m.ToolCalls, &ids)
		case agent.RoleTool:
			m.ToolCallID = ids.forResult(m.ToolCallID)
			m = repairContent(m, "(no output)")
		default:
			m.Role = agent.RoleUser
			m = repairContent(m, "(empty message)")
		}
		repaired = append(repaired, m)
	}
	if len(repaired) == 0 || repaired[len(repaired)-1].Role == agent.RoleAssistant {
		repaired = append(repaired, agent.Message{Role: agent.RoleUser, Content: "Continue."})
	}
	return repaired
}

// IsBlank reports whether text is empty or only white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// repairContent repairs a message's images and files, and gives it the placeholder if it is then empty.
func repairContent(m agent.Message, placeholder string) agent.Message {
	m = repairFiles(repairImages(m))
	if IsBlank(m.Content) && len(m.Images) == 0 && len(m.Files) == 0 {
		m.Content = placeholder
	}
	return m
}

// repairImages corrects each image's type, and leaves a note in place of those that no model reads.
func repairImages(m agent.Message) agent.Message {
	images := make([]agent.Image, 0, len(m.Images))
	for _, image := range m.Images {
		readable := image.URL != ""
		if len(image.Data) > 0 {
			// Providers reject a declared type that the bytes contradict.
			if sniffed := http.DetectContentType(image.Data); strings.HasPrefix(sniffed, "image/") {
				image.MediaType = sniffed
			}
			image.URL = ""
			readable = readableImage.MatchString(image.MediaType)
		}
		if readable {
			images = append(images, image)
		}
	}
	if leftOut := len(m.Images) - len(images); leftOut > 0 {
		m.Content += fmt.Sprintf("\n(%d image(s) left out: only PNG, JPEG, GIF and WebP can be shown)", leftOut)
	}
	m.Images = images
	return m
}

// repairFiles names each file, and leaves a note in place of one that no model reads.
func repairFiles(m agent.Message) agent.Message {
	var files []agent.File
	for _, file := range m.Files {
		isPDF := file.MediaType == media.PDF
		if file.Name == "" && isPDF {
			file.Name = "document.pdf"
		}
		file.Name = cmp.Or(file.Name, "document")
		switch {
		case !isPDF && !media.IsText(file.MediaType):
			const note = "\n(the file %q, of type %q, was left out: only PDFs and text can be shown)"
			m.Content += fmt.Sprintf(note, file.Name, file.MediaType)
		case len(bytes.TrimSpace(file.Data)) == 0:
			m.Content += fmt.Sprintf("\n(the file %q is empty)", file.Name)
		default:
			files = append(files, file)
		}
	}
	m.Files = files
	return m
}

var (
	readableImage   = regexp.MustCompile(`^image/(png|jpeg|gif|webp)$`)
	notInName       = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
	surrogateEscape = regexp.MustCompile(`\\u[dD][89a-fA-F]`)
)

// longestName is the longest name of a tool that providers take.
const longestName = 64

func repairCalls(calls []agent.ToolCall, ids *callIDs) []agent.ToolCall {
	clear(ids.open)
	repaired := make([]agent.ToolCall, len(calls))
	for i, call := range calls {
		name := cmp.Or(notInName.ReplaceAllString(call.Name, "_"), "unnamed")
		repaired[i] = agent.ToolCall{
			ID:        ids.forCall(call.ID),
			Name:      name[:min(len(name), longestName)],
			Arguments: repairArguments(call.Arguments),
		}
	}
	return repaired
}

// repairArguments replaces what is not a JSON object with an empty one. The
// call's result has told the model what was wrong with it.
func repairArguments(arguments string) string {
	data := []byte(arguments)
	if !json.Valid(data) || !strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		return "{}"
	}
	_, repeats := rawjson.RepeatedKey(data)
	if !repeats && utf8.Valid(data) && !surrogateEscape.Match(data) {
		return arguments
	}
	// Providers' parsers reject half a surrogate pair, and may reject a repeated key. Decoding mends both.
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // valid, as checked above
	data, _ = json.Marshal(value)
	return string(data)
}

// callIDs gives calls acceptable ids, and their results the same ones.
type callIDs struct {
	valid *regexp.Regexp
	used  map[string]bool
	// open holds the ids given to the latest reply's unanswered calls, by their stored ids.
	open map[string][]string
}

// forCall returns the id to send for a call.
func (c *callIDs) forCall(stored string) string {
	// Nine letters and digits suit even the strictest servers.
	const length = 9
	id := stored
	for c.used[id] || !c.valid.MatchString(id) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", len(c.used), id))
		id = hex.EncodeToString(sum[:])[:length]
	}
	c.used[id] = true
	c.open[stored] = append(c.open[stored], id)
	return id
}

// forResult returns the id that was sent for the call that a result answers.
func (c *callIDs) forResult(stored string) string {
	ids := c.open[stored]
	if len(ids) == 0 {
		return stored
	}
	c.open[stored] = ids[1:]
	return ids[0]
}
