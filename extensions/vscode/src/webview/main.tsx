import { render } from "preact";
import { useMemo } from "preact/hooks";
import { Announcer } from "./Announcer";
import { Composer } from "./Composer";
import { Header, Tray } from "./Frame";
import { Contained } from "./parts";
import { layOut } from "./rows";
import { useModel } from "./store";
import { Transcript } from "./Transcript";
import { Banner, NoFolder, NotInstalled, Welcome } from "./Welcome";

function App() {
  const model = useModel();
  const { surroundings, state, aside, visit } = model;
  const layout = useMemo(() => layOut(state, aside.outgoing), [state, aside.outgoing]);
  if (!surroundings) return null;
  if (surroundings.link.state === "missing") return <NotInstalled reason={surroundings.link.reason} />;
  if (!surroundings.hasFolder && aside.blank) return <NoFolder />;
  return (
    <>
      <Contained key={`header ${visit}`}>
        {state && layout.rows.length > 0 && <Header thread={state.thread} />}
      </Contained>
      <Banner link={surroundings.link} error={aside.error} />
      {layout.rows.length ? (
        <Transcript
          key={visit}
          rows={layout.rows}
          state={state}
          reveal={model.reveal}
          sent={aside.outgoing.at(-1)?.turnId}
          clientId={surroundings.clientId}
        />
      ) : (
        <Welcome surroundings={surroundings} thread={state?.thread} loading={!aside.blank && !state} />
      )}
      <footer>
        <Contained key={`tray ${layout.running?.id}`}>
          <Tray layout={layout} />
        </Contained>
        <Composer key={visit} model={model} surroundings={surroundings} running={layout.running} />
      </footer>
      <Announcer key={`said ${visit}`} state={state} asking={layout.asking} />
    </>
  );
}

render(<App />, document.querySelector("#app")!);
