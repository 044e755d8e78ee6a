package recordings

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/model/openai"
)

// cassette is one recorded conversation: a request and its reply, and after a call of a tool one more of each.
type cassette struct {
	path         string
	Interactions []struct {
		Request  struct{ Body, URL string }
		Response struct {
			Body    string
			Headers http.Header
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folder(t *testing.T) string {
	dir := os.Getenv("LEGION_TEST_RECORDINGS")
	if dir == "" {
		t.Skip("LEGION_TEST_RECORDINGS is not set")
	}
	return dir
}

func load(path string) *cassette {
	c := &cassette{path: path}
	must(0, yaml.Unmarshal(must(os.ReadFile(path)), c))
	return c
}

// forEach runs a test on every cassette that has at least so many exchanges.
func forEach(t *testing.T, exchanges int, test func(*testing.T, *cassette)) {
	dir, found := folder(t), 0
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".yaml") {
			return err
		}
		if c := load(filepath.Join(dir, name)); len(c.Interactions) >= exchanges {
			found++
			t.Run(strings.TrimSuffix(name, ".yaml"), func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
		return nil
	}))
	if found == 0 {
		t.Fatalf("%s has no recordings", dir)
	}
	t.Logf("%d recordings", found)
}

func (c *cassette) url() *url.URL { return must(url.Parse(c.Interactions[0].Request.URL)) }

func (c *cassette) protocol() protocol {
	switch path := c.url().Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		return chatProtocol{}
	case strings.HasSuffix(path, "/responses"):
		return responsesProtocol{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return geminiProtocol{}
	default:
		return anthropicProtocol{}
	}
}

// accepted returns what the provider accepted in an exchange.
func (c *cassette) accepted(i int) request {
	return c.protocol().request(gjson.Parse(c.Interactions[i].Request.Body))
}

// answered returns what it answered.
func (c *cassette) answered(i int) reply {
	return c.protocol().reply(events(c.Interactions[i].Response.Body))
}

var (
	modelInPath   = regexp.MustCompile(`/models?/(.+)(:stream|/invoke)`)
	vertexProject = regexp.MustCompile(`/projects/([^/]+)/locations/([^/]+)/publishers/anthropic/`)
)

// model returns the model as a user would set it up for the recorded host. Its requests go to the player instead.
func (c *cassette) model(player string) agent.Model {
	u, name := c.url(), gjson.Get(c.Interactions[0].Request.Body, "model").String()
	if inPath := modelInPath.FindStringSubmatch(u.Path); inPath != nil {
		name = inPath[1]
	}
	client := &http.Client{Transport: divert{must(url.Parse(player))}}
	base := u.Scheme + "://" + u.Host
	switch c.protocol().(type) {
	case chatProtocol:
		return openai.Model(name, openai.BaseURL(base+strings.TrimSuffix(u.Path, "/chat/completions")),
			openai.ChatCompletions(), openai.APIKey("key"), openai.HTTPClient(client))
	case responsesProtocol:
		return openai.Model(name, openai.BaseURL(base+strings.TrimSuffix(u.Path, "/responses")), openai.Responses(),
			openai.APIKey("key"), openai.HTTPClient(client))
	case geminiProtocol:
		return gemini.Model(name, gemini.BaseURL(base), gemini.APIKey("key"), gemini.HTTPClient(client))
	}
	reach := []anthropic.Option{anthropic.BaseURL(base), anthropic.APIKey("key")}
	if project := vertexProject.FindStringSubmatch(u.Path); project != nil {
		token := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "token"})}
		reach = []anthropic.Option{
			anthropic.RequestOptions(vertex.WithCredentials(context.Background(), project[2], project[1], token)),
		}
	} else if strings.HasPrefix(u.Host, "bedrock") {
		account := aws.Config{
			Region:      strings.Split(u.Host, ".")[1],
			Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
		}
		reach = []anthropic.Option{anthropic.RequestOptions(bedrock.WithConfig(account))}
	}
	if budget := gjson.Get(c.Interactions[0].Request.Body, "thinking.budget_tokens"); budget.Exists() {
		reach = append(reach, anthropic.ThinkingBudget(int(budget.Int())))
	}
	return anthropic.Model(name, append(reach, anthropic.HTTPClient(client))...)
}

// divert sends every request to one loopback server, whatever host it names.
type divert struct{ to *url.URL }

func (d divert) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Host = req.URL.Host
	req.URL.Scheme, req.URL.Host = d.to.Scheme, d.to.Host
	return http.DefaultTransport.RoundTrip(req)
}

// player answers with a cassette's replies in order, and keeps the requests.
type player struct {
	url string

	mu   sync.Mutex
	sent []sent
}

type sent struct {
	*http.Request
	body string
}

func play(t *testing.T, c *cassette) *player {
	p := &player{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		i := len(p.sent)
		p.sent = append(p.sent, sent{r, string(must(io.ReadAll(r.Body)))})
		if i >= len(c.Interactions) {
			http.Error(w, "the recording has ended", http.StatusGone)
			return
		}
		w.Header().Set("Content-Type", c.Interactions[i].Response.Headers.Get("Content-Type"))
		_, _ = io.WriteString(w, c.Interactions[i].Response.Body)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *player) requests() []sent {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sent
}
