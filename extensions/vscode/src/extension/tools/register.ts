import * as vscode from "vscode";
import { messageOf } from "@threadhost/shared/format";
import { type Host, SMALL_PAGES } from "@threadhost/shared/controller/host";
import type { Block, Changes, ToolResult, RunToolParams } from "@threadhost/shared/protocol";
import type { App } from "../app";
import { resolveInFolders } from "../paths";
import { settings } from "../relay";
import { reportErrors, folders } from "../ui";
import { Call } from "./call";
import { extensionTools, STANDARD_TOOLS } from "./definitions";
import { trackDiagnostics } from "./checkFiles";
import { diagnostics } from "./diagnostics";
import { definition, hover, openFiles, references, showLocation, symbols } from "./reading";
import { format, rename } from "./writing";

const STANDARD = new Map<string, (call: Call) => string | Promise<string>>(
  Object.entries({
    diagnostics,
    open_files: openFiles,
    definition,
    references,
    hover,
    symbols,
    show_location: showLocation,
    rename,
    format,
  }),
);

const text = (value: string): Block => ({ type: "text", text: value });

/** Registers this editor's tools with the host, and runs them. */
export function registerTools({ connection, log, persisted, lastEditor, threads }: App): vscode.Disposable {
  const others = () => extensionTools(vscode.lm.tools, settings().get("extensionTools", []));
  const sendToolList = () =>
    reportErrors(
      () => connection.ready && connection.request("tools/set", { tools: [...STANDARD_TOOLS, ...others()] }),
    );

  async function run(call: RunToolParams, token: vscode.CancellationToken): Promise<ToolResult> {
    try {
      const standard = STANDARD.get(call.name);
      const cwd = (await resolveInFolders(folders(), call.cwd)) ?? call.cwd;
      if (standard) {
        const { threadId } = call;
        const { worktree } = threads.get(threadId) ?? (await connection.request("thread/get", { threadId })).thread;
        const changes = () => runningTurnChanges(connection, threadId);
        const answer = await standard(new Call(call.arguments, cwd, !!worktree, token, lastEditor.get(), changes));
        return { content: [text(answer)] };
      }
      if (!others().some(({ name }) => name === call.name)) throw new Error(`This editor has no tool ${call.name}.`);
      const result = await vscode.lm.invokeTool(
        call.name,
        { input: call.arguments, toolInvocationToken: undefined },
        token,
      );
      return { content: result.content.map(toBlock) };
    } catch (error) {
      return { content: [text(messageOf(error))], isError: true };
    }
  }

  async function sendLateResults(): Promise<void> {
    for (const result of [...persisted.data.toolResults]) {
      await connection.request("tool/result", result).catch((error) => log.warn(messageOf(error)));
      if (!connection.ready) return;
      persisted.data.toolResults = persisted.data.toolResults.filter((other) => other !== result);
      await persisted.save();
    }
  }

  connection.toolHandler = async (call, token, connected) => {
    const result = await run(call, token);
    if (!connected()) {
      persisted.data.toolResults.push({ callId: call.callId, ...result });
      await persisted.save();
      await sendLateResults();
    }
    return result;
  };
  connection.on("ready", () => void sendToolList().then(sendLateResults));

  return vscode.Disposable.from(
    trackDiagnostics(),
    vscode.extensions.onDidChange(sendToolList),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("threadhost.extensionTools") && sendToolList(),
    ),
  );
}

async function runningTurnChanges(host: Host, threadId: string): Promise<Changes> {
  for (let beforeIndex = 2 ** 31 - 1; ;) {
    // The newest turns may be queued behind the one that runs.
    const [turn] = (await host.request("thread/history", { threadId, beforeIndex, limit: 1, ...SMALL_PAGES })).turns;
    if (!turn) throw new Error("No turn is running.");
    if (turn.startedAt) return host.request("turn/changes", { threadId, turnId: turn.id });
    beforeIndex = turn.index;
  }
}

function toBlock(part: unknown): Block {
  if (part instanceof vscode.LanguageModelTextPart) return text(part.value);
  if (!(part instanceof vscode.LanguageModelDataPart)) return text(JSON.stringify(part));
  const { mimeType } = part;
  const bytes = Buffer.from(part.data);
  return mimeType.startsWith("image/")
    ? { type: "image", mimeType, data: bytes.toString("base64") }
    : text(bytes.toString());
}
