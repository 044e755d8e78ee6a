package server_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/memory"
)

// userOf stands for the application's own sessions.
func userOf(*http.Request) string { return "u42" }

// authorize lets each user talk to the agent "support", under ids such as "u42:orders".
func authorize(r *http.Request, a server.Access) error {
	user := userOf(r)
	if user == "" {
		return server.ErrUnauthenticated
	}
	switch a.Action {
	case server.Connect:
		return nil
	case server.Send, server.Read:
		owner, _, _ := strings.Cut(a.AgentID, ":")
		if a.Agent == "support" && owner == user {
			return nil
		}
	}
	return errors.New("not this user's conversation")
}

// An application mounts the API, and decides who may do what.
func Example() {
	rt, err := legion.Start(context.Background(), legion.Config{
		Store: memory.New(),
		Agents: []*agent.Agent{
			{Name: "support", Model: agenttest.Say("Hello.")},
			{Name: "payroll", Model: agenttest.Say("Paid.")},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	api, err := server.New(rt, server.Options{Caller: userOf, Authorize: authorize})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/agents/", http.StripPrefix("/agents", api))

	send := func(name, id string) {
		body := fmt.Sprintf(`{"agent": %q, "agent_id": %q, "message": "Hi."}`, name, id)
		r := httptest.NewRequest(http.MethodPost, "/agents/chat", strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, r)
		fmt.Println(name, id, w.Code)
	}
	send("support", "u42:orders")
	send("support", "u7:orders")
	send("payroll", "u42:raise")
	// Output:
	// support u42:orders 200
	// support u7:orders 403
	// payroll u42:raise 403
}
