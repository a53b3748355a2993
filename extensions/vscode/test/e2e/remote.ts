import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { script, until } from "@threadhost/shared/test/scratch";
import type { Scenarios } from "./workbench";

interface Frame {
  event_type: string;
  data: { acp_thread_id?: string; thread_id?: string };
}

export const remote: Scenarios = {
  async "a remote host is reached with its token, and its orchestrator can show a thread and see that it is shown"(
    code,
    scratch,
  ) {
    const frames: Frame[] = [];
    const orchestrator = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    orchestrator.on("connection", (socket) =>
      socket.on("message", (data: Buffer) => frames.push(JSON.parse(data.toString()) as Frame)),
    );
    await once(orchestrator, "listening");
    const send = (type: string, data: object) =>
      orchestrator.clients.forEach((socket) => socket.send(JSON.stringify({ type, data })));
    const frame = (type: string) => until(type, () => frames.find(({ event_type }) => event_type === type));

    scratch.write("../far/config.toml", scratch.read("../host/config.toml") ?? "");
    const env = {
      ...scratch.env,
      THREADHOST_HOME: scratch.path("../far"),
      ZED_EXTERNAL_SYNC_ENABLED: "true",
      ZED_HELIX_URL: `127.0.0.1:${(orchestrator.address() as AddressInfo).port}`,
      ZED_HELIX_TOKEN: "test-token",
      HELIX_SESSION_ID: "ses_1",
    };
    const serve = spawn(scratch.program, ["serve", "--listen", "0"], { env, cwd: scratch.workspace });
    const exited = once(serve, "exit");
    let said = "";
    serve.stderr.on("data", (data) => (said += data));
    try {
      const url = await until("serve to listen", () => /Listening on (\S+)/.exec(said)?.[1]);
      scratch.write("../only-there/far.txt", "Only on the host\n");
      const pathMap = [{ editor: scratch.path("../not-here"), host: scratch.path("../only-there") }];
      code.configure({ "threadhost.remote.url": url, "threadhost.remote.pathMap": pathMap });
      await code.view.getByText(/Reconnecting\. .*token/i).waitFor();
      await code.command("threadhost: Set the Remote Host's Token");
      await code.page.getByText(`Token for ${url}`).waitFor();
      await code.quickInput.fill(scratch.read("../far/listen.token")?.trim() ?? "");
      await code.quickInput.press("Enter");
      await code.view.getByText("Reconnecting.").waitFor({ state: "detached" });

      await frame("agent_ready");
      send("chat_message", {
        request_id: "r1",
        acp_thread_id: null,
        message: script(["say", "[Sent from afar](../not-here/far.txt)"]),
      });
      const { acp_thread_id } = (await frame("thread_created")).data;
      send("open_thread", { acp_thread_id });
      await code.answer("Sent from afar");
      await code.view.getByText("From the orchestrator").waitFor();
      send("query_ui_state", { query_id: "q1" });
      assert.equal((await frame("ui_state_response")).data.thread_id, acp_thread_id);
      await code.view.locator(".markdown a").click();
      await code.page.locator(".view-line", { hasText: "Only on the host" }).waitFor();
    } finally {
      code.configure({ "threadhost.remote.url": "", "threadhost.remote.pathMap": [] });
      serve.kill();
      await exited;
      orchestrator.close();
    }
    await code.view.getByRole("heading", { name: "Start a thread" }).waitFor();
  },
};
