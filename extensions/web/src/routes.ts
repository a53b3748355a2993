import { EventEmitter } from "eventemitter3";
import type { Scope } from "@threadhost/shared/controller/changes";

export type Route =
  | { screen: "inbox" | "new" | "device"; threadId?: undefined }
  | { screen: "thread"; threadId: string }
  | ({ screen: "review" } & Scope);

/** A route's link. It lives in the fragment, so that the host serves one page. */
export function hrefOf(route: Route): string {
  if (route.threadId === undefined) return route.screen === "inbox" ? "#/" : `#/${route.screen}`;
  const thread = `#/thread/${encodeURIComponent(route.threadId)}`;
  if (route.screen === "thread") return thread;
  return `${thread}/${route.base ? "branch" : "changes"}${route.turnId ? `?${new URLSearchParams({ turn: route.turnId })}` : ""}`;
}

function routeOf(hash: string): Route {
  const [path = "", query] = hash.split("?");
  const [, screen, threadId, part] = path.split("/");
  if (screen === "new" || screen === "device") return { screen };
  if (screen !== "thread" || !threadId) return { screen: "inbox" };
  if (!part) return { screen, threadId };
  const turnId = new URLSearchParams(query).get("turn") ?? undefined;
  return { screen: "review", threadId, turnId, base: part === "branch" };
}

/** The page's place in the browser's history. */
export class Router extends EventEmitter<{ change: [] }> {
  route = routeOf(location.hash);

  constructor() {
    super();
    addEventListener("hashchange", () => this.read());
    // A page that a link or a push opened has the inbox behind it, so that Back does not leave the app.
    if (!history.state && this.route.screen !== "inbox") {
      const { hash } = location;
      history.replaceState({}, "", "#/");
      history.pushState({ from: "#/" }, "", hash);
    }
  }

  go(route: Route): void {
    if (hrefOf(route) !== location.hash) history.pushState({ from: hrefOf(this.route) }, "", hrefOf(route));
    this.read();
  }

  replace(route: Route): void {
    history.replaceState(history.state, "", hrefOf(route));
    this.read();
  }

  /** Goes to the screen above this one: back, if that is where the user came from. */
  up(route: Route): void {
    if ((history.state as { from?: string } | null)?.from === hrefOf(route)) history.back();
    else this.replace(route);
  }

  private read(): void {
    const before = hrefOf(this.route);
    this.route = routeOf(location.hash);
    if (!history.state) history.replaceState({ from: before }, "");
    if (hrefOf(this.route) !== before) this.emit("change");
  }
}
