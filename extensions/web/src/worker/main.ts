/** The service worker: it opens the app with no network, and shows pushes. */

declare const self: ServiceWorkerGlobalScope;

const CACHE = "app";
const FILES = ["/", "/app.js", "/app.css", "/codicon.ttf"];
const NETWORK_DEADLINE_MS = 5000;

interface Push {
  title: string;
  body: string;
  threadId?: string;
}

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES)));
  void self.skipWaiting();
});
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (FILES.includes(pathname)) event.respondWith(freshOrKept(pathname));
});

async function freshOrKept(path: string): Promise<Response> {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(path);
  const fresh = fetch(path).then(async (response) => {
    // A proxy answers for a host that is down.
    if (!response.ok) return kept ?? response;
    await cache.put(path, response.clone());
    return response;
  });
  if (!kept) return fresh;
  const late = new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_DEADLINE_MS, kept));
  return Promise.race([fresh.catch(() => kept), late]);
}

// Every push is shown, because iOS ends a subscription whose pushes show nothing. The host decides what to send.
self.addEventListener("push", (event) => {
  const { title, body, threadId } = event.data!.json() as Push;
  const options = { body, tag: threadId, renotify: !!threadId, icon: "/icon.png", data: threadId };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const threadId = event.notification.data as string | undefined;
  event.waitUntil(open(threadId ? `#/thread/${encodeURIComponent(threadId)}` : "#/"));
});

async function open(hash: string): Promise<unknown> {
  const [page] = await self.clients.matchAll({ type: "window" });
  if (!page) return self.clients.openWindow(`/${hash}`);
  page.postMessage(hash);
  return page.focus();
}

export {};
