package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func TestProxyDropsTheAnswerAfterTheServerCommitted(t *testing.T) {
	database := URL(t)
	proxy := NewProxy(t, Bouncer(t, database))
	check(t, execute(proxy.URL(), "CREATE TABLE t (n int)"))

	dropped := proxy.DropAnswer("^INSERT")
	if _, err := connect(t, proxy.URL()).Exec(t.Context(), "INSERT INTO t VALUES ($1)", 7); err == nil {
		t.Fatal("the answer arrived")
	}
	<-dropped
	var n int
	check(t, connect(t, database).QueryRow(t.Context(), "SELECT n FROM t").Scan(&n))

	resume := proxy.Refuse()
	if execute(proxy.URL(), "SELECT") == nil {
		t.Fatal("a connection was accepted")
	}
	resume()
	check(t, execute(proxy.URL(), "SELECT"))
}

func TestServersEndWithAKilledTest(t *testing.T) {
	if os.Getenv("PGTEST_CHILD") != "" {
		cluster := NewCluster(t)
		fmt.Println(cluster.dir, cluster.URL(), Bouncer(t, cluster.URL()))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	Bouncer(t, URL(t)) // Skips wherever the child would.
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "PGTEST_CHILD=1")
	_, err := child.StdinPipe()
	check(t, err)
	out, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	var dir, direct, pooled string
	_, err = fmt.Fscanln(bufio.NewReader(out), &dir, &direct, &pooled)
	check(t, err)
	check(t, execute(pooled, "SELECT"))

	check(t, child.Process.Kill())
	_ = child.Wait()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); err != nil && !listening(t, direct) && !listening(t, pooled) {
			return
		}
		if time.Since(start) > patience {
			t.Fatal("a server or its files outlived the test")
		}
	}
}

func listening(t *testing.T, url string) bool {
	conn, err := net.Dial("tcp", parse(t, url).Host)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
