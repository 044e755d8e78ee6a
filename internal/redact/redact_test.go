package redact

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/legion-go/legion/internal/text"
)

const random = "Xy7Qp2Lm9Zr4Tn8w"

func TestWhichSettingsAreSecrets(t *testing.T) {
	folder := t.TempDir()
	for _, c := range []struct{ name, value, want string }{
		{"GITHUB_TOKEN", "swordfish", mark},
		{"PGPASSWORD", "1234", mark},
		{"clientSecret", "hunter2\n", mark + "\n"},
		{"X-Api-Key", "abcd", mark},
		{"STRIPE_KEY", random, mark},
		{"AWS_SECRET_ACCESS_KEY", "/" + random, mark},
		{"SECRET_KEY_BASE", random, mark},
		{"Authorization", "Custom hunter2", "Custom " + mark},
		{"X-Pass-On", "Bearer abcd1234", "Bearer " + mark},
		{"WEATHER_KEY", "3f2a9c1e-5b7d-4e60-9a1b-3f2a9c1e5b7d", mark},
		{"FB_PAGE_TOKEN", random, mark},
		{"BILLING", "sk_live_" + random, mark},
		{"DB", "postgres://app:p@ss@db:5432/shop", "postgres://app:" + mark + "@db:5432/shop"},
		{"DB", "postgres://app:pa/ss@db/shop", "postgres://app:" + mark + "@db/shop"},
		{"DB", "host=db password='two words' user=app", "host=db password='" + mark + "' user=app"},
		{"DB", "Server=db;Pwd=hunter2;", "Server=db;Pwd=" + mark + ";"},
		{"REMOTE", "https://" + random + "@host/repo", "https://" + mark + "@host/repo"},
		{"API", "https://host/?format=json&api_key=hunter2", "https://host/?format=json&api_key=" + mark},
		{"OPTIONS", `{"tenant": "acme", "token": "hunter2"}`, `{"tenant": "acme", "token": "` + mark + `"}`},
		{
			"NOTIFY",
			"https://hooks.example.com/services/T01/" + random,
			"https://hooks.example.com/services/T01/" + mark,
		},
		{"SLACK_WEBHOOK_URL", "https://host/services/" + random, "https://host/services/" + mark},
	} {
		if got := New(InSetting(c.name, c.value)).RedactText(c.value); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	for name, value := range map[string]string{
		"REGION": "eu-west-1", "MODE": "true", "PORT": "8080", "X-Tenant": "acme", "COMMIT": "3f2a9c1e5b7d4e60",
		"MAX_TOKENS": "4096", "TOKEN_TTL": "3600", "SORT_KEY": "created_at", "USE_TOKEN": "false", "BYPASS": "cache",
		"KEY_ID": random, "AUTH_REGION": "eu-west-1", "TOKEN_URL": "https://host/" + random, "PLAN": "Basic plan",
		"S3_KEY": "logs/" + random + ".csv", "BUILD_KEY": "Feature-AddOAuth2LoginFlow-v2", "PASSWORD_POLICY": "strict",
		"SORT_KEY_2": random, "WEBHOOK_ID": random, "DISCOUNT_CODE": "SAVE20NOW",
		"SHEET": random + random, "TENANT": "3f2a9c1e-5b7d-4e60-9a1b-3f2a9c1e5b7d",
		"PWD": folder, "GOOGLE_APPLICATION_CREDENTIALS": "./key.json", "PGPASSWORD": "postgres",
		"DB": "postgres://shop:shop@db/shop", "API": "http://auth:8080/users?email=a@b&format=json&key=name",
	} {
		if got := New(InSetting(name, value)).RedactText(value); got != value {
			t.Errorf("%s=%s became %s", name, value, got)
		}
	}
}

func TestGeneratedKeysLookRandom(t *testing.T) {
	const keys, mostMissed = 5000, 10
	source := rand.NewChaCha8([32]byte{})
	for name, encode := range map[string]func([]byte) string{
		"hex": hex.EncodeToString, "base32": base32.StdEncoding.EncodeToString,
		"base64": base64.URLEncoding.EncodeToString,
	} {
		missed := 0
		for range keys {
			key := make([]byte, 18)
			_, _ = source.Read(key)
			if !looksRandom(encode(key)) {
				missed++
			}
		}
		if missed > mostMissed {
			t.Errorf("%s: missed %d of %d", name, missed, keys)
		}
	}
}

func TestAMadeTokenIsStruckOutUntold(t *testing.T) {
	if got := New(nil).RedactJSON(text.Marshal("is " + NewToken())); string(got) != `"is [redacted]"` {
		t.Errorf("got %s", got)
	}
}

func TestWhichArgumentsAreSecrets(t *testing.T) {
	secrets := New(InArguments([]string{
		"server", "--token", "one-1", "--password=two & 2", "-H", "X-Api-Key: three-3", "--no-token", "reports",
		"--ask-password", "--verbose", "--format", "json", `TOKEN=$SOURCE; curl -H "Authorization: Basic four-4"`,
	}))
	const kept = " server reports --verbose json $SOURCE"
	if got := secrets.RedactText("one-1 two & 2 three-3 four-4" + kept); got != strings.Repeat(mark+" ", 3)+mark+kept {
		t.Errorf("got %s", got)
	}
}

func TestASecretIsFoundInEverySpelling(t *testing.T) {
	const secret = `p"a\n/s s<é😀%25&+`
	inString := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}
	for _, spelling := range []string{
		secret, inString(secret), inString(inString(secret)), html.EscapeString(secret),
		url.PathEscape(secret), url.QueryEscape(secret), strings.ToLower(url.QueryEscape(secret)),
		`\u0070\"a\\n\/s s\u003C\u00e9\ud83d\ude00%25&+`,
	} {
		if got := New([]string{secret}).RedactText("a " + spelling + " z"); got != "a "+mark+" z" {
			t.Errorf("%s became %s", spelling, got)
		}
	}
}

func TestJSONChangesOnlyWhereASecretIs(t *testing.T) {
	secrets := New([]string{"123456", "north", `a","b`})
	const kept = `{"id": 91234567890123456789, "n": 0.123456, "w": "northern \north \u00e9", "l": ["a","b"], `
	got := secrets.RedactJSON([]byte(kept + `"north": [123456, "go\nnorth", "{\"x\":\"\\nnorth\"}"]}`))
	want := kept + `"[redacted]": ["[redacted]", "go\n[redacted]", "{\"x\":\"\\n[redacted]\"}"]}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAValueThatMayBeASecretIsStruckOutOfErrorsAlone(t *testing.T) {
	secrets := New([]string{"hunter2"}).AlsoInErrors([]Setting{{"X-Shop", "acme-7"}, {"X-Key", "true"}})
	const text = "hunter2 acme-7 true"
	inError, inResult := secrets.Redact(text), secrets.RedactText(text)
	if inError != "[redacted] [redacted] true" || inResult != "[redacted] acme-7 true" {
		t.Errorf("got %q and %q", inError, inResult)
	}
}

func FuzzJSONStaysValidAndLosesTheSecret(f *testing.F) {
	f.Add(`1234`, `\`)
	f.Add(`"\u0041%`, `%2`)
	f.Fuzz(func(t *testing.T, secret, around string) {
		if len(secret) < shortestSecret || !utf8.ValidString(secret) {
			t.Skip()
		}
		var got []string
		redacted := New([]string{secret}).RedactJSON(text.Marshal([]string{secret, around + secret + around}))
		if err := json.Unmarshal(redacted, &got); err != nil || got[0] != mark {
			t.Errorf("got %s, %v", redacted, err)
		}
	})
}
