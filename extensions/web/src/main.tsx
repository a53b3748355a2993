import { render } from "preact";
import { connect } from "@threadhost/shared/view/store";
import { createApp } from "./app";
import { Connection } from "./connection";
import { WebDialogs } from "./dialogs";
import { Pairing } from "./Pairing";
import { Screens } from "./Screens";
import { BrowserState } from "./storage";
import { threadCommands } from "./threadCommands";
import { viewTransport } from "./transport";

const root = document.querySelector<HTMLElement>("#app")!;

/** The code in a pairing link. It is taken out of the address, and so out of the history. */
function takeCode(): string {
  const code = /^#pair=([\w-]+)/.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", "/");
  return code ?? "";
}

/** Safari lays its keyboard over the page instead of shrinking it, so the page follows what is visible. */
function stayAboveKeyboard(viewport: VisualViewport): void {
  const fit = () => {
    if (viewport.scale > 1.01) return;
    const { style } = document.documentElement;
    style.setProperty("--visible-height", `${viewport.height}px`);
    style.setProperty("--visible-top", `${viewport.offsetTop}px`);
  };
  for (const name of ["resize", "scroll"]) viewport.addEventListener(name, fit);
}

async function start(): Promise<void> {
  const code = takeCode();
  const dialogs = new WebDialogs();
  const persisted = new BrowserState((text) => dialogs.tell("warning", text));
  await persisted.load();
  const clientId = localStorage.getItem("clientId") ?? `web-${crypto.randomUUID()}`;
  localStorage.setItem("clientId", clientId);

  let isPaired = true;
  const host = new Connection(clientId, () => {
    if (!isPaired) return;
    isPaired = false;
    document.title = "threadhost";
    void persisted.erase().then(() => render(<Pairing code={code} />, root));
  });
  const app = createApp(host, persisted, dialogs);
  const commands = threadCommands(app);
  connect(viewTransport(app, commands));
  host.once("status", () => render(<Screens app={app} commands={commands} />, root));
  host.once("ready", () => void navigator.serviceWorker?.register("/worker.js").catch(console.warn));
  host.reconnect();
}

if (visualViewport) stayAboveKeyboard(visualViewport);
addEventListener("hashchange", () => location.hash.startsWith("#pair=") && location.reload());
navigator.serviceWorker?.addEventListener("message", ({ data }: MessageEvent<string>) => (location.hash = data));
start().catch((error: unknown) => (root.textContent = `threadhost could not start in this browser: ${String(error)}`));
