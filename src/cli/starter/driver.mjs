// conform runs your client through this file. Fill in the three methods, and run: conform test --cli npm:latest
import { serve } from "claude-conform";

await serve({
  // The parts of the view that your client has. `conform schema driver` lists them.
  shows: ["text"],

  // Start a session of your client in the folder `cwd`. It must run `cli` in place of `claude`.
  open(cli, cwd) {
    throw new Error(`fill in conform/driver.mjs, so that your client starts ${cli} in ${cwd}`);
  },

  // Send the prompt, as if a person had typed it.
  prompt(text) {
    throw new Error(`fill in conform/driver.mjs, so that your client sends: ${text}`);
  },

  // Return what your client shows now, such as { blocks: [{ kind: "text", text: "Good morning." }] }.
  view() {
    return { blocks: [] };
  },

  // More scenarios run if you add answer(call, decision), interrupt(), resume(cli, cwd) and close().
});
