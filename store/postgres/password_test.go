package postgres_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/pgtest"
)

// shown is all that opening a store shows of it.
func shown(t *testing.T, s *postgres.Store) (text string, opened bool) {
	if err := s.Open(bounded(t), store.OpenOptions{}); err != nil {
		return fmt.Sprint(s, err), false
	}
	ok(t, s.Close())
	return s.String(), true
}

func TestAnAwkwardPasswordWorksOrIsRefusedUnseen(t *testing.T) {
	t.Parallel()
	cluster := pgtest.NewCluster(t)
	admin := open(t, newPool(t, cluster.URL()))
	admin.exec(`CREATE ROLE app LOGIN SUPERUSER`)
	direct := admin.pool.Config().ConnConfig.Port
	pooled := newPool(t, pgtest.Bouncer(t, cluster.URL())).Config().ConnConfig.Port

	// check fails if a store on the connection string shows a part of the password.
	check := func(connection string) (opened bool) {
		t.Helper()
		var texts []string
		if s, err := postgres.FromURL(connection); err != nil {
			texts = append(texts, err.Error())
		} else if !strings.HasPrefix(s.String(), "postgres://127.0.0.1:") {
			t.Errorf("%s is taken to mean %s", connection, s)
		} else {
			var text string
			text, opened = shown(t, s)
			texts = append(texts, text)
		}
		if _, err := pgxpool.ParseConfig(connection); err == nil {
			text, _ := shown(t, postgres.New(newPool(t, connection, onlyLoopback)))
			texts = append(texts, text)
		}
		if all := fmt.Sprint(texts); strings.Contains(all, "hEad") || strings.Contains(all, "tAil") {
			t.Errorf("%s shows: %s", connection, all)
		}
		return opened
	}
	inURL := func(password string, port uint16) string {
		return fmt.Sprintf("postgres://app:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
	}
	asKeyword := func(password string, port uint16) string {
		return fmt.Sprintf("host=127.0.0.1 port=%d sslmode=disable dbname=postgres user=app password=%s",
			port, password)
	}
	for _, password := range []string{
		"hEad@tAil", "hEad/tAil", "hEad#tAil", "hEad?tAil", "hEad%tAil", "hEad tAil", "hEad:tAil",
		"hEad@tAil/x", "hEad@tAil?a=b", "hEad@tAil,x", "1/hEad?a=tAil", "hEad tAil=x", "hEad&tAil=x",
	} {
		admin.exec(`ALTER ROLE app PASSWORD $1`, password)
		encoded := strings.ReplaceAll(url.QueryEscape(password), "+", "%20")
		for _, right := range []string{inURL(encoded, direct), asKeyword("'"+password+"'", direct)} {
			if !check(right) {
				t.Errorf("%s does not work", right)
			}
		}
		check(inURL(password, direct))
		// PgBouncer names an option that it does not know before it asks for the password.
		check(asKeyword(password, pooled))
		check(fmt.Sprintf("postgres://127.0.0.1:%d?sslmode=disable&password=%s", pooled, password))
	}

	// An empty value takes the next word, and anything before the scheme makes a URL one long keyword.
	check(fmt.Sprintf("host=127.0.0.1 port=%d user= password=hEad", direct))
	check(fmt.Sprintf("host=127.0.0.1 port=%d dbname= password=hEad", direct))
	check(fmt.Sprintf("postgres://app@127.0.0.1:%d/postgres&password=hEad", direct))
	check(fmt.Sprintf("host=127.0.0.1 port=%d %s", pooled, inURL("hEad", pooled)))
}

// onlyLoopback keeps a pool from looking up a host that is really a part of a password.
func onlyLoopback(c *pgxpool.Config) {
	c.ConnConfig.LookupFunc = func(_ context.Context, host string) ([]string, error) {
		if host != "127.0.0.1" {
			return nil, fmt.Errorf("lookup %s: no such host", host)
		}
		return []string{host}, nil
	}
}

func TestAnAtSignIsAcceptedWhereItCannotEndAPassword(t *testing.T) {
	for connection, accepted := range map[string]bool{
		"postgres://127.0.0.1:1/db?user=me@corp":                          true,
		"postgres://app:pw@127.0.0.1:1/db?application_name=legion@host1":  true,
		"postgres://127.0.0.1:1/db?user=me@corp&password=hEad@tAil/x":     true,
		"postgres:///db?host=127.0.0.1&port=1&app.owner=me@corp":          true,
		"postgres://app:hEad#tAil@127.0.0.1:1/db":                         true,
		"postgres://app:hEad?tAil@127.0.0.1:1/db":                         true,
		"postgres://127.0.0.1:1?password=hEad@tAil":                       false,
		"postgres://127.0.0.1?user=me@corp":                               false,
		"postgres://app:hEad@tAil@127.0.0.1/db?application_name=legion@a": false,
		"postgres://app:1/hEad@127.0.0.1/db":                              false,
		"postgres://app:1/hEad?a=tAil@127.0.0.1":                          false,
		"postgres://app:1/hEad?user=tAil@127.0.0.1/db":                    false,
		"postgres://app:hEad@tAil?a=b@127.0.0.1":                          false,
	} {
		s, err := postgres.FromURL(connection)
		if (err == nil) != accepted {
			t.Errorf("%s gives the error %v", connection, err)
		} else if accepted && s.String() != "postgres://127.0.0.1:1/db" {
			t.Errorf("%s is taken to mean %s", connection, s)
		}
	}
}
