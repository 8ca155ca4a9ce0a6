// conform runs your client through this file. Each method does to it what a person would, and must not wait for a turn.
//
// Fill them in. Remove from the greeting what your client can't do or doesn't show, since conform judges all that is left.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
)

// `conform schema driver` lists more, such as "streaming" and "thinking". If your client has only visible text to give,
// write {"screen"}, and have view return object{"screen": text}.
var shows = []string{"prompts", "text", "tools", "permissions", "state", "error"}
var can = []string{"answer", "interrupt", "resume"}

type object = map[string]any

// Keep your client here.
type driver struct{}

// cli is also first on PATH as `claude`.
func (d *driver) open(cli, cwd string) {
	todo("opens a session that starts " + cli + " in " + cwd)
}

// This can come during a turn.
func (d *driver) prompt(text string) {
	todo("sends the prompt: " + text)
}

// Take each part from your client's own state, as it is now.
func (d *driver) view() object {
	return object{
		// Oldest first: {"kind": "prompt" or "text", "text": …}, and {"kind": "tool", "id": …, "result": …}.
		"blocks": todo("gives the transcript"),
		// The ids of the tool calls that the person is asked about.
		"permissions": []string{},
		// "ready", or "streaming" during a turn.
		"state": "ready",
		// The words that are shown if the last turn failed.
		"error": nil,
	}
}

func (d *driver) answer(call string, decision decision) {
	todo("allows or denies the tool call " + call + ", or remove it from `can`")
}

func (d *driver) interrupt() {
	todo("presses Stop, or remove it from `can`")
}

func (d *driver) resume(cli, cwd string) {
	todo("ends the CLI and continues its session with " + cli + " in " + cwd + ", or remove it from `can`")
}

func (d *driver) close() {
	todo("ends the session, and waits for its CLI to exit")
}

type decision struct {
	Allow bool
	// Why not.
	Message string
	// The answer to each of the model's questions, by its text.
	Answers object
}

func todo(what string) any {
	log.Fatal("fill in conform/driver.go, so that it ", what)
	return nil
}

func main() {
	actions, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	// The client's own logging must not land among the answers.
	os.Stdout = os.Stderr
	var session *driver
	for {
		var action struct {
			Type, Cli, Cwd, Text, Call string
			ID                         int
			decision
		}
		err := actions.Decode(&action)
		switch {
		case err != nil:
		case action.Type == "hello":
			err = answers.Encode(object{"version": 1, "shows": shows, "can": can})
		case action.Type == "open" && session == nil:
			session = &driver{}
			session.open(action.Cli, action.Cwd)
		case action.Type == "view" && session == nil:
			err = answers.Encode(object{"id": action.ID, "view": object{}})
		case session == nil:
		case action.Type == "open":
			session.resume(action.Cli, action.Cwd)
		case action.Type == "prompt":
			session.prompt(action.Text)
		case action.Type == "answer":
			session.answer(action.Call, action.decision)
		case action.Type == "interrupt":
			session.interrupt()
		case action.Type == "view":
			err = answers.Encode(object{"id": action.ID, "view": session.view()})
		case action.Type == "close":
			session.close()
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
	}
}
