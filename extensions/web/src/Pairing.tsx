import { useState } from "preact/hooks";
import { messageOf } from "@threadhost/shared/format";
import { HostMessage } from "@threadhost/shared/view/controls";
import { post } from "./session";

const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

/** The form that spends a code. A link only fills it in, so that a preview of the link, or the wrong browser, spends none. */
export function Pairing({ code: given }: { code: string }) {
  const [code, setCode] = useState(given);
  const [name, setName] = useState(SYSTEMS.find((system) => navigator.userAgent.includes(system)) ?? "Browser");
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});

  function submit(event: Event): void {
    event.preventDefault();
    setState({ busy: true });
    post("/pair", { code, name }).then(
      () => location.reload(),
      (error: unknown) => setState({ problem: messageOf(error) }),
    );
  }

  return (
    <main class="welcome">
      <form class="start" onSubmit={submit}>
        <img src="/icon.svg" alt="" width={48} height={48} />
        <h1>Pair this device</h1>
        <p>
          <HostMessage text="Run `threadhost web` on your computer, and enter the code that it prints." />
        </p>
        <label class="field">
          <span>Code</span>
          <input
            required
            autocomplete="one-time-code"
            autocapitalize="characters"
            spellcheck={false}
            placeholder="XXXX-XXXX"
            value={code}
            onInput={(event) => setCode(event.currentTarget.value)}
          />
        </label>
        <label class="field">
          <span>This device's name</span>
          <input required maxLength={60} value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
        {state.problem && (
          <p class="problem" role="alert">
            <HostMessage text={state.problem} />
          </p>
        )}
        <button type="submit" class="primary" disabled={state.busy}>
          Pair
        </button>
      </form>
    </main>
  );
}
