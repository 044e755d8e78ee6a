package provider

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/rawjson"
)

// repair yields a history in the form that providers accept:
//   - it has only user, assistant and tool messages, none of them empty, and
//     neither begins nor ends with the assistant;
//   - call ids are unique and keep the rule;
//   - images are of a type that models read, and files are named PDFs or text.
//
// A message's repair depends only on those before it, so prompt caches keep hitting. Every
// request pays for it, so what must read a whole message is left to [repairCalls].
func repair(history []agent.Message, rule IDRule) iter.Seq[encoded.Source] {
	return func(yield func(encoded.Source) bool) {
		ids := callIDs{rule: rule, used: make(map[string]bool, len(history)/2)}
		var lastRole agent.Role
		wantsMore := true
		add := func(m agent.Message, tool string) {
			lastRole = m.Role
			wantsMore = wantsMore && yield(encoded.Source{Message: m, Tool: tool})
		}
		for _, m := range history {
			switch m.Role {
			case agent.RoleAssistant:
				if IsBlank(m.Content) && len(m.ToolCalls) == 0 {
					continue
				}
				if lastRole == "" {
					add(agent.Message{Role: agent.RoleUser, Content: "(earlier messages are not shown)"}, "")
				}
				m.ToolCalls = ids.forCalls(m.ToolCalls)
				add(m, "")
			case agent.RoleTool:
				answered := ids.forResult(m.ToolCallID)
				m.ToolCallID = answered.ID
				add(repairContent(m, "(no output)"), answered.Name)
			default:
				m.Role = agent.RoleUser
				add(repairContent(m, "(empty message)"), "")
			}
		}
		if lastRole == "" || lastRole == agent.RoleAssistant {
			add(agent.Message{Role: agent.RoleUser, Content: "Continue."}, "")
		}
	}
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

// repairCalls returns a copy of calls whose names are valid, and whose arguments are a JSON object.
func repairCalls(calls []agent.ToolCall) []agent.ToolCall {
	calls = slices.Clone(calls)
	for i, call := range calls {
		calls[i].Name = repairName(call.Name)
		calls[i].Arguments = repairArguments(call.Arguments)
	}
	return calls
}

func repairName(tool string) string {
	name := cmp.Or(notInName.ReplaceAllString(tool, "_"), "unnamed")
	return name[:min(len(name), longestName)]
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

// IDRule says which ids an API lets a call have. It is no regular expression, since each request checks every id.
type IDRule struct {
	Longest int
	// Punctuation is what an id may hold besides the letters and digits of ASCII.
	Punctuation string
}

func (r IDRule) allows(id string) bool {
	for _, c := range []byte(id) {
		isPlain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !isPlain && strings.IndexByte(r.Punctuation, c) < 0 {
			return false
		}
	}
	return id != "" && len(id) <= r.Longest
}

// callIDs gives calls acceptable ids, and their results the same ones.
type callIDs struct {
	rule IDRule
	used map[string]bool
	// stored and sent hold the latest reply's unanswered calls: as the history has them, and with the ids to send.
	stored, sent []agent.ToolCall
}

// forCalls returns a copy of a reply's calls that has the ids to send.
func (c *callIDs) forCalls(stored []agent.ToolCall) []agent.ToolCall {
	c.stored = stored
	c.sent = slices.Clone(stored)
	for i := range c.sent {
		c.sent[i].ID = c.forCall(stored[i].ID)
	}
	return c.sent
}

func (c *callIDs) forCall(id string) string {
	// Nine letters and digits suit even the strictest servers.
	const length = 9
	for c.used[id] || !c.rule.allows(id) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", len(c.used), id))
		id = hex.EncodeToString(sum[:])[:length]
	}
	c.used[id] = true
	return id
}

// forResult returns the call that a result answers, as that is sent. Results come in the order of their calls.
func (c *callIDs) forResult(storedID string) agent.ToolCall {
	i := slices.IndexFunc(c.stored, func(call agent.ToolCall) bool { return call.ID == storedID })
	if i < 0 {
		return agent.ToolCall{ID: storedID}
	}
	answered := c.sent[i]
	if i == 0 {
		c.stored = c.stored[1:]
		c.sent = c.sent[1:]
	}
	return answered
}
