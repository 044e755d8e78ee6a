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

// An application mounts the API, and lets each user chat under ids that begin with their name.
func Example() {
	rt, err := legion.Start(context.Background(), legion.Config{
		Store:  memory.New(),
		Agents: []*agent.Agent{{Name: "support", Model: agenttest.Say("Hello.")}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	userOf := func(*http.Request) string { return "u42" } // from the application's session
	api, err := server.New(rt, server.Options{
		Caller: userOf,
		Authorize: func(r *http.Request, a server.Access) error {
			if userOf(r) == "" {
				return server.ErrUnauthenticated
			}
			if (a.Action == server.Send || a.Action == server.Read) && strings.HasPrefix(a.AgentID, userOf(r)+":") {
				return nil
			}
			return errors.New("not this user's conversation")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/agents/", http.StripPrefix("/agents", api))

	r := httptest.NewRequest(http.MethodPost, "/agents/chat", strings.NewReader(`{"agent": "support", "agent_id": "u42:orders", "message": "Hi."}`))
	r.Header.Set("Content-Type", "application/json")
	w := httptest.NewRecorder()
	mux.ServeHTTP(w, r)
	fmt.Print(w.Body)
	// Output: {"agent_id":"u42:orders","turn":1,"result":"Hello.","usage":{"input_tokens":0,"output_tokens":0},"status":"idle"}
}
