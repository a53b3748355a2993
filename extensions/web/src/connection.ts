import { EventEmitter } from "eventemitter3";
import { type Host, HostError, type HostEvents } from "@threadhost/shared/controller/host";
import { messageOf } from "@threadhost/shared/format";
import type { ConnectionStatus } from "@threadhost/shared/messages";
import type { HostNotifications, Notifications, Params, Requests, Result } from "@threadhost/shared/protocol";
import { NotPaired, post, type Session } from "./session";

const RETRY_MS = [200, 500, 1000, 2000, 5000];
/** The host pings a quiet page every few seconds, so a longer silence is a dead link, or one large message. */
const SILENCE_MS = 20_000;
const SILENCE_AFTER_SLEEP_MS = 9000;

interface Message {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: { code?: string } };
}

/** The websocket to the host. It connects again until the device is no longer paired. */
export class Connection extends EventEmitter<HostEvents> implements Host {
  status: ConnectionStatus = { state: "connecting" };
  session?: Session;

  private socket?: WebSocket;
  private readonly awaited = new Map<unknown, { resolve(result: unknown): void; reject(error: Error): void }>();
  private lastId = 0;
  private attempt = 0;
  private failures = 0;
  private retry?: number;
  private heardAt = 0;
  private unsent = 0;
  private patience = SILENCE_MS;

  constructor(
    readonly clientId: string,
    private readonly onUnpaired: () => void,
  ) {
    super();
    addEventListener("online", () => this.reconnect());
    addEventListener("offline", () => this.lose("This device is offline."));
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden && (!this.ready || Date.now() - this.heardAt > SILENCE_AFTER_SLEEP_MS)) this.reconnect();
    });
    setInterval(() => this.checkSilence(), 2000);
  }

  get ready(): boolean {
    return this.status.state === "ready";
  }

  request<Method extends keyof Requests>(method: Method, params: Params<Method>, signal?: AbortSignal) {
    if (!this.ready) return Promise.reject(new Error("There is no connection to the host. Try again once it is back."));
    return this.call(`threadhost/${method}`, params, signal) as Promise<Result<Method>>;
  }

  notify<Method extends keyof Notifications>(method: Method, params: Notifications[Method]): void {
    if (this.ready) this.send({ method: `threadhost/${method}`, params });
  }

  reconnect(): void {
    const attempt = this.close();
    if (this.ready) this.setStatus({ state: "connecting" });
    this.connect(attempt).catch((error: unknown) => {
      if (attempt !== this.attempt) return;
      if (error instanceof NotPaired) this.onUnpaired();
      else this.lose(navigator.onLine ? messageOf(error) : "This device is offline.");
    });
  }

  private async connect(attempt: number): Promise<void> {
    // A refused websocket gives no reason, so this call tells a revoked device from an unreachable host.
    this.session = await post<Session>("/session");
    if (attempt !== this.attempt) return;
    const socket = (this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/lsp`));
    this.heardAt = Date.now();
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.lose("The connection was lost.");
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => this.receive(new TextDecoder().decode(data));
    await new Promise((resolve) => (socket.onopen = resolve));
    await this.call("initialize", { capabilities: {}, initializationOptions: { clientId: this.clientId } });
    this.send({ method: "initialized", params: {} });
    this.failures = 0;
    this.setStatus({ state: "ready" });
    this.emit("ready");
  }

  /** Ends the link and its requests, and gives the number of the next attempt. */
  private close(): number {
    clearTimeout(this.retry);
    if (this.socket) this.socket.onclose = this.socket.onmessage = this.socket.onopen = null;
    this.socket?.close();
    this.socket = undefined;
    for (const request of this.awaited.values())
      request.reject(new Error("The connection was lost before the host answered."));
    this.awaited.clear();
    return ++this.attempt;
  }

  private lose(reason: string): void {
    this.close();
    this.setStatus({ state: "down", reason });
    this.retry = setTimeout(() => this.reconnect(), RETRY_MS[this.failures++] ?? RETRY_MS.at(-1));
  }

  private checkSilence(): void {
    if (!this.socket) return;
    // A photo on its way up holds back the answer to a ping, and so the next ping.
    if (this.socket.bufferedAmount !== this.unsent) this.heardAt = Date.now();
    this.unsent = this.socket.bufferedAmount;
    if (Date.now() - this.heardAt < this.patience) return;
    // If it was a large page on a slow link, the next try has longer for it.
    if (this.awaited.size) this.patience = Math.min(2 * this.patience, 8 * SILENCE_MS);
    this.lose("The host has stopped answering.");
  }

  private setStatus(status: ConnectionStatus): void {
    this.status = status;
    this.emit("status");
  }

  private call(method: string, params: unknown, signal?: AbortSignal): Promise<unknown> {
    const id = ++this.lastId;
    signal?.addEventListener("abort", () => this.send({ method: "$/cancelRequest", params: { id } }));
    this.send({ id, method, params });
    return new Promise((resolve, reject) => this.awaited.set(id, { resolve, reject }));
  }

  private send(message: Message): void {
    const body = new TextEncoder().encode(JSON.stringify({ jsonrpc: "2.0", ...message }));
    if (this.socket?.readyState === WebSocket.OPEN)
      this.socket.send(new Blob([`Content-Length: ${body.length}\r\n\r\n`, body]));
  }

  /** The host puts one LSP message in each websocket message. */
  private receive(frame: string): void {
    this.heardAt = Date.now();
    const { id, method, params, result, error } = JSON.parse(frame.slice(frame.indexOf("{"))) as Message;
    if (method) return id === undefined ? this.announce(method, params) : this.send({ id, result: {} });
    const request = this.awaited.get(id);
    this.awaited.delete(id);
    if (!error) request?.resolve(result);
    // That request is worth repeating on the next host, as one that was lost is.
    else if (error.data?.code === "hostStopped") request?.reject(new Error(error.message));
    else request?.reject(new HostError(error.message, error.data?.code ?? String(error.code)));
  }

  private announce(method: string, params: unknown): void {
    const handlers: { [Name in keyof HostNotifications]?: (params: HostNotifications[Name]) => unknown } = {
      "thread/events": (batch) => this.emit("events", batch),
      "thread/changed": ({ thread, threadId }) =>
        thread ? this.emit("changed", thread) : this.emit("deleted", threadId ?? ""),
      "review/changed": ({ threadId }) => this.emit("review", threadId),
      "comment/changed": ({ threadId, comments }) => this.emit("comments", threadId, comments),
      "worktree/progress": (progress) => this.emit("worktreeProgress", progress),
    };
    handlers[method.replace("threadhost/", "") as keyof HostNotifications]?.(params as never);
  }
}
