/** The path of the `conform` executable. */
export function binary(): string;

/**
 * Calls `test` with the path of a stand-in that plays the capture, and gives what `test` returns.
 * It rejects unless the client kept to the capture and played all of it.
 */
export function play<T>(capture: string | URL, test: (cli: string) => T | Promise<T>, options?: PlayOptions): Promise<T>;

/** Answers `conform test --driver` until it is done. From here on, whatever the program prints goes to stderr. */
export function serve<D extends Driver>(driver: D): Promise<void>;

/**
 * The same for an app in a Playwright page, which is judged by its visible text. Give the page, or a function that
 * opens it for a session in `cwd` with `cli` as the path of the CLI. The process exits when conform is done.
 */
export function servePage<P extends Page>(
  page: P | ((cli: string, cwd: string) => P | Promise<P>),
  parts: PageParts<P>,
): Promise<void>;

/** Playwright's `Page`, `Frame` or `FrameLocator`. */
export interface Page {
  locator(selector: string): Locator;
}

/** What conform uses of Playwright's `Locator`. */
export interface Locator {
  allInnerTexts(): Promise<string[]>;
  evaluateAll<R>(pageFunction: (elements: any[]) => R): Promise<R>;
  nth(index: number): Locator;
  click(): Promise<void>;
  fill(value: string): Promise<void>;
  press(key: string): Promise<void>;
}

/** A selector, a locator, or a function that finds one in the page. */
export type Part<P> = string | Locator | ((page: P) => Locator);

/** Where things are in a page. Scenarios that need `stop`, or `allow` and `deny`, are skipped without them. */
export interface PageParts<P> {
  /** Where the prompt is typed. */
  input: Part<P>;
  /** Its visible text is judged. */
  transcript: Part<P>;
  /** The button that sends the prompt, if Enter does not. */
  send?: Part<P>;
  stop?: Part<P>;
  allow?: Part<P>;
  deny?: Part<P>;
  /** Something that is visible during a turn, and only then. */
  busy?: Part<P>;
  /** What the transcript shows besides answers. */
  shows?: readonly ("prompts" | "streaming" | "thinking" | "tools" | "subagents" | "error")[];
  lacks?: readonly Lacks[];
}

/** The options of `conform shim --play`. */
export interface PlayOptions {
  /** Each as `KIND[@LINE]`, such as `split` or `die@9`. */
  faults?: readonly string[];
  /** Decides where the faults fall. */
  seed?: number;
  /** Answer requests that the capture lacks, and take any text for its next prompt. */
  lenient?: boolean;
  /** Take as long as the CLI did. */
  pace?: boolean;
  /** How many seconds to wait for a silent client. */
  timeout?: number;
}

/**
 * Does to your client what a person would. Each method may be `async`.
 * Scenarios that need one of the optional methods are skipped without it.
 */
export interface Driver {
  /** The parts of the view that the client fills in. The default is `["text"]`. */
  shows?: readonly Shows[];
  lacks?: readonly Lacks[];
  /** Whether `answer` heeds `always`. */
  alwaysAllows?: boolean;
  /** The options that `configure` takes. */
  takesOptions?: readonly (keyof Options)[];
  /** Takes the settings for the `open` or `resume` that follows. It is not awaited. */
  configure?(options: Options): void;
  /** Starts a session in the folder `cwd`, with `cli` as the path of the CLI. */
  open(cli: string, cwd: string): unknown;
  /** Sends a prompt. It is not awaited, so it may wait for the turn's end. */
  prompt(text: string): unknown;
  /** The same, with the images and PDF files at these paths. */
  promptWith?(text: string, attachments: string[]): unknown;
  /** What the client shows now. */
  view(): View | Promise<View>;
  /** Allows or denies the tool call that has this id. */
  answer?(call: string, decision: Decision): unknown;
  /** Presses Stop. It is not awaited, since the CLI may never answer. */
  interrupt?(): unknown;
  /** Chooses the model of the turns to come. */
  setModel?(model: string): unknown;
  /** Chooses a permission mode. The CLI may refuse it, which must not make this throw. */
  setMode?(mode: string): unknown;
  /** Ends the CLI's process, and continues its session in a new one. */
  resume?(cli: string, cwd: string): unknown;
  /** Ends the session. It is called only if one was opened. */
  close?(): unknown;
}

/** The person's settings. */
export interface Options {
  /** An alias such as `haiku`, or a model's id. */
  model?: string;
  /** How thinking is to be shown. */
  thinking?: "summarized" | "omitted";
  /** Words that the system prompt must hold. */
  system_prompt?: string;
  /** The model of each kind of subagent, by its name, such as `Explore`. */
  subagent_models?: Record<string, string>;
}

/** The person's answer to a permission request. */
export interface Decision {
  allow: boolean;
  /** Allow such calls from now on. */
  always?: boolean;
  /** Why not. */
  message?: string;
  /** For `AskUserQuestion`: the answer to each question, by its text. */
  answers?: Record<string, unknown>;
}

/** What the client shows. Fill in the parts that `shows` names. */
export interface View {
  state?: "starting" | "ready" | "streaming" | "tool-running" | "waiting-permission" | "errored";
  compacting?: boolean;
  permissions?: readonly string[];
  blocks?: readonly Block[];
  /** All visible text, in place of `blocks`. */
  screen?: string;
  outcome?: "success" | "error" | "interrupted" | null;
  cost_usd?: number;
  session_id?: string | null;
  tasks?: readonly string[];
  structured_output?: unknown;
  error?: string | null;
  context_tokens?: number;
  permission_mode?: string | null;
  model?: string | null;
}

/** One piece of the transcript. */
export interface Block {
  kind: "prompt" | "text" | "thinking" | "tool" | "note";
  text?: string;
  parent?: string | null;
  tokens?: number;
  redacted?: boolean;
  foldout?: boolean;
  id?: string;
  result?: string | null;
  name?: string;
  input?: unknown;
  failed?: boolean;
  images?: number;
}

/** A part of the view. */
export type Shows =
  | "prompts"
  | "text"
  | "streaming"
  | "thinking"
  | "thinking-tokens"
  | "tools"
  | "subagents"
  | "compacting"
  | "state"
  | "permissions"
  | "outcome"
  | "cost"
  | "session"
  | "tasks"
  | "structured-output"
  | "tool-details"
  | "error"
  | "context"
  | "mode"
  | "model"
  | "images"
  | "screen";

/** Something that a sound client may do without. */
export type Lacks = "silence-timeout" | "early-compacting" | "reload" | "switch" | "commands" | "choices";
