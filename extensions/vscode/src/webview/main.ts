import type { ControllerMessage } from "@threadhost/shared/messages";
import { mount } from "@threadhost/shared/view";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

const api = acquireVsCodeApi();

mount(document.querySelector("#app")!, {
  post: (message) => api.postMessage(message),
  listen: (receive) => window.addEventListener("message", ({ data }: MessageEvent<ControllerMessage>) => receive(data)),
});
