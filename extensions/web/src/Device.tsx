import { useState } from "preact/hooks";
import { HostMessage } from "@threadhost/shared/view/controls";
import type { App } from "./app";
import { Bar, Offline } from "./Bar";
import { useEvent, useLoaded } from "./hooks";
import { canPush, turnPushOff, turnPushOn } from "./push";
import { post, type Session } from "./session";

/** This device's notifications and pairing, and the environment that its turns get. */
export function Device({ app: { host, dialogs, router } }: { app: App }) {
  const [changes, setChanges] = useState(0);
  const { value: session } = useLoaded(() => post<Session>("/session"), [changes, useEvent(host, "ready")]);
  const change = (work: () => Promise<unknown>) => () =>
    dialogs.attempt(() => work().finally(() => setChanges(changes + 1)));

  async function unpair(): Promise<void> {
    if (!(await dialogs.confirm("Unpair this device?", "Its drafts go too. Coming back takes a new code.", "Unpair")))
      return;
    await post("/unpair");
    host.reconnect();
  }

  return (
    <section class="screen device" aria-label="This device">
      <Bar
        title="This device"
        subtitle={session?.name}
        back={["Back to the threads", () => router.up({ screen: "inbox" })]}
      />
      <Offline host={host} />
      {session && (
        <main>
          <h2>Notifications</h2>
          <p>They come when a thread waits, fails or finishes, and nobody is looking at it.</p>
          {!canPush() ? (
            <p class="muted">
              This browser has none here. On an iPhone, add this page to the Home Screen, and open it from there.
            </p>
          ) : (
            <div class="buttons">
              {session.hasPush ? (
                <>
                  <button type="button" class="secondary" onClick={change(() => post("/push/test"))}>
                    Send a Test
                  </button>
                  <button type="button" class="secondary" onClick={change(turnPushOff)}>
                    Turn Off
                  </button>
                </>
              ) : (
                <button type="button" class="primary" onClick={change(() => turnPushOn(session))}>
                  Turn On
                </button>
              )}
            </div>
          )}
          <h2>Environment</h2>
          <p>
            <HostMessage text={session.environment} />
          </p>
          <h2>Pairing</h2>
          <p>This device can run anything as you on the host's machine.</p>
          <div class="buttons">
            <button type="button" class="secondary" onClick={() => dialogs.attempt(unpair)}>
              Unpair…
            </button>
          </div>
        </main>
      )}
    </section>
  );
}
