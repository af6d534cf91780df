// Holds a conversation through AgentAPI's own SDK: coder URL KEY PROMPT…
// It prints, as JSON, each reply as the event stream had it at `stable`, then the status and the messages.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"

	sdk "github.com/coder/agentapi-sdk-go"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	client := must(sdk.NewClient(os.Args[1], sdk.WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+os.Args[2])
		return nil
	})))
	events, failures, err := client.SubscribeEvents(ctx)
	must(events, err)

	var last string
	await := func(status sdk.AgentStatus) {
		for event := range events {
			switch event := event.(type) {
			case sdk.EventMessageUpdate:
				last = event.Message
			case sdk.EventStatusChange:
				if event.Status == status {
					return
				}
			}
		}
		log.Fatal("the stream ended: ", <-failures)
	}

	var replies []string
	await(sdk.StatusStable)
	for _, prompt := range os.Args[3:] {
		must(client.PostMessage(ctx, sdk.PostMessageParams{Content: prompt, Type: sdk.MessageTypeUser}))
		await(sdk.StatusRunning)
		await(sdk.StatusStable)
		replies = append(replies, last)
	}
	os.Stdout.Write(must(json.Marshal(map[string]any{
		"replies":  replies,
		"status":   must(client.GetStatus(ctx)).Status,
		"messages": must(client.GetMessages(ctx)).Messages,
	})))
}
