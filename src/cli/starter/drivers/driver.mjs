// conform runs your client through this file. Each method does to it what a person would, and may be async.
// Fill them in. Remove what your client can't do or doesn't show, since conform judges all that is left.
import { serve } from "claude-conform";

/** @param {string} what @returns {never} */
function todo(what) {
  console.error(`fill in conform/driver.mjs, so that it ${what}`);
  process.exit(1);
}

await serve({
  // The parts of the view that your client has. `conform schema driver` lists more, such as "streaming" and "thinking".
  // If it has only visible text to give, write ["screen"], and have view() return { screen: text }.
  shows: ["prompts", "text", "tools", "permissions", "state", "error"],

  // Start a session in the folder `cwd`. `cli` is also first on PATH as `claude`, and an official SDK is led to it.
  open(cli, cwd) {
    todo(`opens a session that starts ${cli} in ${cwd}`);
  },

  // This can come during a turn.
  prompt(text) {
    todo(`sends the prompt: ${text}`);
  },

  // Take each part from your client's own state, as it is now.
  view() {
    return {
      // Oldest first: { kind: "prompt" or "text", text }, and { kind: "tool", id, result }.
      blocks: todo("gives the transcript"),
      // The ids of the tool calls that the person is asked about.
      permissions: [],
      // "ready", or "streaming" during a turn.
      state: "ready",
      // The words that are shown if the last turn failed.
      error: null,
    };
  },

  // The decision has `allow`, and perhaps a `message`, or the `answers` to the model's questions.
  answer(call, decision) {
    todo(`${decision.allow ? "allows" : "denies"} the tool call ${call}, or remove answer()`);
  },

  interrupt() {
    todo("presses Stop, or remove interrupt()");
  },

  resume(cli, cwd) {
    todo(`ends the CLI and continues its session with ${cli} in ${cwd}, or remove resume()`);
  },

  close() {
    todo("ends the session, and waits for its CLI to exit");
  },

  // More is judged with setModel(model), setMode(mode), promptWith(text, attachments) and configure(options).
});
