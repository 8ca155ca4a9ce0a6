// The npm package's command and helpers, in a project that has recorded captures/text.jsonl.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { binary, play } from "claude-conform";

const CAPTURE = "captures/text.jsonl";
const COMMAND = "node_modules/claude-conform/conform.js";

/** @param {string} cli @param {string} prompt */
const ask = (cli, prompt) =>
  spawnSync(cli, ["-p", prompt, "--output-format", "stream-json", "--verbose"], { encoding: "utf8" }).stdout;

/** @param {string} driver @param {object[]} actions */
function drive(driver, ...actions) {
  const input = actions.map((action) => `${JSON.stringify(action)}\n`).join("");
  return spawnSync(process.execPath, ["-e", `require("claude-conform").serve(${driver})`], { input, encoding: "utf8" });
}

test("a stand-in plays", async () => {
  const options = { faults: ["split"], seed: 0, timeout: 60, pace: false };
  assert.match(await play(CAPTURE, (cli) => ask(cli, "Greet me."), options), /"type":"result"/);
  await play(new URL(CAPTURE, import.meta.url), (cli) => ask(cli, "Other words."), { lenient: true });
});

test("a departure rejects, and the stand-in is removed", async () => {
  let path = "";
  await assert.rejects(play(CAPTURE, (cli) => ask((path = cli), "Other words.")), /did not keep to the capture/);
  assert.ok(path && !existsSync(path));
});

test("a failure of the test is kept, and a missing capture is named", async () => {
  await assert.rejects(play(CAPTURE, () => Promise.reject(new RangeError())), RangeError);
  await assert.rejects(play("-none.jsonl", () => {}), /-none.jsonl: no such file/);
});

test("a driver says what it can do", () => {
  const actions = ["hello", "interrupt", "new", "view", "close"].map((type) => ({ type, id: 7 }));
  const ran = drive("{ interrupt: () => console.log('stop'), view: () => ({}), close: () => process.exit(9) }", ...actions);
  assert.equal(ran.stdout, '{"version":1,"shows":["text"],"can":["interrupt"]}\n{"id":7,"view":{}}\n');
  assert.deepEqual([ran.status, ran.stderr], [0, "stop\n"]);
});

test("a driver is given the person's choices", () => {
  const methods = ["configure", "open", "promptWith", "answer", "setModel", "setMode"];
  const logging = methods.map((name) => `${name}: (...args) => console.log("${name}", JSON.stringify(args))`);
  const ran = drive(
    `{ takesOptions: ["model"], alwaysAllows: true, interrupt: () => new Promise(() => {}), ${logging} }`,
    { type: "hello" },
    { type: "open", cli: "c", cwd: "d", options: { model: "haiku" } },
    { type: "prompt", text: "Hi.", attachments: ["a.png"] },
    { type: "answer", call: "t", allow: true, always: true },
    { type: "interrupt" },
    { type: "set-model", model: "opus" },
    { type: "set-mode", mode: "plan" },
  );
  const { can, options } = JSON.parse(ran.stdout);
  assert.deepEqual([can, options], [["answer", "interrupt", "set-model", "set-mode", "attach", "always-allow"], ["model"]]);
  assert.deepEqual(ran.stderr.trim().split("\n"), [
    'configure [{"model":"haiku"}]',
    'open ["c","d"]',
    'promptWith ["Hi.",["a.png"]]',
    'answer ["t",{"allow":true,"always":true}]',
    'setModel ["opus"]',
    'setMode ["plan"]',
  ]);
});

test("an error in a turn ends the driver", () => {
  const ran = drive("{ async prompt() { throw new RangeError() } }", { type: "prompt", text: "Hi." });
  assert.deepEqual([ran.status, ran.stderr.includes("RangeError")], [1, true]);
});

test("the types have what the schema has", () => {
  const { definitions } = JSON.parse(spawnSync(binary(), ["schema", "driver"], { encoding: "utf8" }).stdout);
  const types = readFileSync("node_modules/claude-conform/types.d.ts", "utf8");
  for (const key of Object.keys({ ...definitions.View.properties, ...definitions.Block.properties })) {
    assert.match(types, new RegExp(`  ${key}\\??: `));
  }
  for (const name of ["Shows", "Lacks", "State", "TurnOutcome", "BlockKind"]) {
    for (const choice of definitions[name].oneOf) assert.match(types, new RegExp(`"${choice.const}"`));
  }
});

test("the command ends as conform does, and passes a signal on", { timeout: 120_000 }, async () => {
  assert.equal(spawnSync(process.execPath, [COMMAND, "replay", "none.jsonl"]).status, 2);
  const cli = [process.execPath, "-e", "console.log('ready'); setTimeout(() => {}, 600_000)"];
  const command = spawn(process.execPath, [COMMAND, "record", "-o", "signal.jsonl", "--", ...cli]);
  await once(command.stdout, "data");
  command.kill("SIGTERM");
  // The streams close only when conform has ended too.
  assert.deepEqual(await once(command, "close"), [null, "SIGTERM"]);
});
