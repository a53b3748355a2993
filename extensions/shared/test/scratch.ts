import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import type { Thread } from "../src/protocol";

export const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 60_000);
const ROOT = resolve(__dirname, "../../..");

export type Step = [verb: string, ...args: unknown[]];

/** A prompt for tests/support/scripted_agent.py. */
export const script = (...steps: Step[]): string => `@script ${JSON.stringify(steps)}`;

export const words = (count: number): string => Array.from({ length: count }, (_, at) => `w${at}`).join(" ");

export async function until<Value>(
  what: string,
  probe: () => Value | Promise<Value>,
  ms = TIMEOUT_MS,
): Promise<NonNullable<Value>> {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await setTimeout(25)) {
    const value = await probe();
    if (value) return value;
  }
  assert.fail(`Gave up waiting for ${what}`);
}

export interface LogRecord {
  method?: string;
  params?: {
    prompt?: { type: string; text?: string; uri?: string; data?: string; resource?: { uri: string; text: string } }[];
    modeId?: string;
  };
  gate?: string;
  permission?: string;
  outcome?: { optionId?: string };
  invoked?: string;
  asked?: string;
  reply?: { result: { content: { text: string }[]; isError?: boolean } };
}

/** A scratch installation: a home, a git workspace, and the scripted agent under three names. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "th-")));
  readonly workspace = join(this.root, "greeter");
  readonly program = join(ROOT, ".venv/bin/threadhost");
  readonly env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: this.root,
    THREADHOST_HOME: join(this.root, "host"),
  };
  private readonly agentState = join(this.root, "agent");

  constructor(files: Record<string, string>) {
    const agent = [join(ROOT, ".venv/bin/python"), join(ROOT, "tests/support/scripted_agent.py"), this.agentState];
    const piped = ["sh", "-c", 'sed -u -f "$0" | "$@"', this.path("../hidden.sed"), ...agent];
    this.write("../hidden.sed", "");
    const agents = Object.entries({ scripted: piped, second: agent, claude: [...agent, "claude"] }).map(
      ([name, command]) => `[agents.${name}]\ncommand = ${JSON.stringify(command)}\nsettle = 0\n`,
    );
    this.write("../host/config.toml", `default_agent = "scripted"\n[timeouts]\neditor = 60\n${agents.join("")}`);
    this.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n");
    mkdirSync(this.agentState);
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) this.git(...args);
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { env: this.env, cwd: this.workspace, encoding: "utf8" });
  }

  path(relative: string): string {
    return resolve(this.workspace, relative);
  }

  write(relative: string, text: string): void {
    mkdirSync(dirname(this.path(relative)), { recursive: true });
    writeFileSync(this.path(relative), text);
  }

  /** In one step, for a file that a running host or agent may read at any moment. */
  replace(relative: string, text: string): void {
    this.write(`${relative}.new`, text);
    renameSync(this.path(`${relative}.new`), this.path(relative));
  }

  read(relative: string): string | undefined {
    return existsSync(this.path(relative)) ? readFileSync(this.path(relative), "utf8") : undefined;
  }

  async cli(...args: string[]): Promise<string> {
    return (
      await promisify(execFile)(this.program, args, { env: this.env, cwd: this.workspace, timeout: 2 * TIMEOUT_MS })
    ).stdout;
  }

  /** Has agents that start from now on take these words for a script, so that a picture need not show one. */
  aliasScript(words: string, ...steps: Step[]): void {
    const inJson = JSON.stringify(script(...steps)).slice(1, -1);
    appendFileSync(this.path("../hidden.sed"), `s|${words}|${inJson.replace(/[\\|&]/g, "\\$&")}|\n`);
  }

  /** Makes a thread that has run all of these prompts, over one connection. */
  async fill(prompts: string[]): Promise<string> {
    const relay = spawn(this.program, ["lsp"], { env: this.env, cwd: this.workspace });
    const host = createMessageConnection(new StreamMessageReader(relay.stdout), new StreamMessageWriter(relay.stdin));
    host.listen();
    try {
      await host.sendRequest("initialize", { processId: null, rootUri: null, capabilities: {} });
      const threadId = (await host.sendRequest<{ thread: Thread }>("threadhost/thread/create", { cwd: this.workspace }))
        .thread.id;
      for (const text of prompts)
        await host.sendRequest("threadhost/turn/start", { threadId, prompt: [{ type: "text", text }] });
      const idle = async () =>
        (await host.sendRequest<{ thread: Thread }>("threadhost/thread/get", { threadId })).thread.status === "idle";
      await until("the turns to end", idle, 4 * TIMEOUT_MS);
      return threadId;
    } finally {
      host.dispose();
      relay.kill();
    }
  }

  openGate(name: string): void {
    this.write(join(this.agentState, `gate-${name}`), "");
  }

  /** What the agent has received and logged. */
  log(): LogRecord[] {
    return (this.read(join(this.agentState, "log.jsonl")) ?? "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line) as LogRecord);
  }

  logged(what: string, wanted: (record: LogRecord) => unknown): Promise<LogRecord> {
    return until(`the agent to log ${what}`, () => this.log().find(wanted));
  }

  /** The prompts that the agent got whose last text holds these words. */
  prompts(words: string) {
    const all = this.log().flatMap(({ params }) => (params?.prompt ? [params.prompt] : []));
    return all.filter((prompt) => prompt.findLast(({ type }) => type === "text")?.text?.includes(words));
  }

  async close(): Promise<void> {
    await this.cli("stop");
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
