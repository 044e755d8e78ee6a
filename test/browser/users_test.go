//go:build unix

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
)

func TestTheManualsPageTalksToLegionFromAListedOriginAlone(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	blank := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") })
	listed, other := httptest.NewServer(blank), httptest.NewServer(blank)
	defer listed.Close()
	defer other.Close()
	secret := strings.Repeat("s", 32)
	options := server.Options{JWT: &server.JWT{Secret: secret}, CORSOrigins: []string{listed.URL}}
	a := newApp(t, options, &agent.Agent{Name: "support", Model: agenttest.Say("On its way.")})
	claims := jwt.MapClaims{"sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	token := must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret)))

	samples := regexp.MustCompile("(?s)```js\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../docs/users.md")), -1)
	send, follow := samples[0][1], samples[1][1]
	given := fmt.Sprintf("const legion = %q, token = %q, freshToken = async () => token;", a.url, token)

	b.open(other.URL)
	refusal := evaluate[string](b, fmt.Sprintf(`(async () => { %s %s })().then(() => "none", String)`, given, send))
	if !strings.Contains(refusal, "Failed to fetch") {
		t.Errorf("the refusal of another origin's page is %s", refusal)
	}
	b.takeFaults() // The browser logs its refusal.

	b.open(listed.URL)
	got := evaluate[string](b, fmt.Sprintf(`(async () => { %s %s
		const subscribed = Promise.withResolvers(), ended = Promise.withResolvers();
		follow("chat-1", (event) => ({subscribed, turn_ended: ended})[event.type]?.resolve(event.data));
		await subscribed.promise;
		%s
		const refused = await fetch(legion + "/chat");
		return [result, (await ended.promise).result, refused.headers.get("WWW-Authenticate")].join(" ");
	})()`, given, follow, send))
	if want := "On its way. On its way. Bearer"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
