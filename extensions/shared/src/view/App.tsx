import { type ComponentChildren, render } from "preact";
import { useMemo } from "preact/hooks";
import type { Thread } from "../protocol";
import { Announcer } from "./Announcer";
import { Composer } from "./Composer";
import { FindBar } from "./FindBar";
import { Header } from "./Frame";
import { ErrorBoundary } from "./controls";
import { FormErrorsContext } from "./InputRequests";
import { layOut } from "./rows";
import { connect, type Transport, useModel } from "./store";
import { Transcript } from "./Transcript";
import { TurnPanel } from "./TurnPanel";
import { ConnectionBanner, NoFolder, NotInstalled, Welcome } from "./Welcome";
import { WorktreeBar } from "./WorktreeBar";

/** The parts that a client may draw its own way. */
interface Parts {
  header?: (thread: Thread | undefined) => ComponentChildren;
  banner?: (error: string | undefined) => ComponentChildren;
  /** What stands in for the transcript until there is a turn. */
  welcome?: (thread: Thread | undefined) => ComponentChildren;
}

/** The conversation view. A page holds one, and calls `connect` first. */
export function ConversationView({ header, banner, welcome }: Parts) {
  const model = useModel();
  const { context, state, draftState, viewId } = model;
  const layout = useMemo(() => layOut(state, draftState.outgoing), [state, draftState.outgoing]);
  if (!context) return null;
  if (context.connection.state === "missing") return <NotInstalled reason={context.connection.reason} />;
  if (!context.hasFolder && draftState.blank) return <NoFolder />;
  return (
    <>
      <ErrorBoundary key={`header ${viewId}`}>
        {header ? header(state?.thread) : state && layout.rows.length > 0 && <Header thread={state.thread} />}
        {state && <WorktreeBar thread={state.thread} status={context.worktree} />}
      </ErrorBoundary>
      {banner ? (
        banner(draftState.error)
      ) : (
        <ConnectionBanner connection={context.connection} error={draftState.error} />
      )}
      <FindBar key={`find ${viewId}`} rows={layout.rows} hasMore={state?.hasMore ?? false} />
      {layout.rows.length ? (
        <FormErrorsContext.Provider key={viewId} value={model.formErrors}>
          <Transcript
            rows={layout.rows}
            state={state}
            reveal={model.reveal}
            sent={draftState.outgoing.at(-1)?.turnId}
            clientId={context.clientId}
          />
        </FormErrorsContext.Provider>
      ) : !draftState.blank && !state ? (
        <main aria-busy="true" />
      ) : (
        (welcome?.(state?.thread) ?? <Welcome context={context} thread={state?.thread} />)
      )}
      <footer>
        <ErrorBoundary key={`panel ${layout.running?.id}`}>
          <TurnPanel
            layout={layout}
            thread={state?.thread}
            queuedInstead={draftState.queuedInstead}
            draftComments={context.draftComments}
          />
        </ErrorBoundary>
        <Composer key={viewId} model={model} context={context} running={layout.running} />
      </footer>
      <Announcer key={`said ${viewId}`} state={state} pendingInput={layout.pendingInput} />
    </>
  );
}

/** Draws the conversation view in `element`. */
export function mount(element: Element, transport: Transport): void {
  connect(transport);
  render(<ConversationView />, element);
}
