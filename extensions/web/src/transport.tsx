import { actionHandler } from "@threadhost/shared/controller/actions";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import { baseName } from "@threadhost/shared/format";
import type { ControllerMessage } from "@threadhost/shared/messages";
import type { Transport } from "@threadhost/shared/view/store";
import type { App } from "./app";
import { ReportedDiff } from "./review/DiffLines";
import type { ThreadCommands } from "./threadCommands";

/** Joins the conversation view to the controller, and handles the actions that an editor would. */
export function viewTransport(app: App, commands: ThreadCommands): Transport {
  const { host, dialogs, navigator, router, newThread, comments, worktree, reverts, threadActions } = app;
  let post: (message: ControllerMessage) => void = () => undefined;

  function postContext(): void {
    const context = {
      connection: host.status,
      clientId: host.clientId,
      inEditor: false,
      hasFolder: true,
      agents: newThread.agents,
      recent: [],
      stranded: 0,
      draftComments: comments.drafts(navigator.current.threadId).length,
      worktree: worktree.status,
    };
    post({ type: "context", context });
  }

  const onThread = (name: string, { state }: Conversation) =>
    state && name in commands && commands[name as keyof ThreadCommands](state.thread);

  const handle = actionHandler(navigator, {
    ready() {
      postContext();
      post(navigator.snapshot());
    },
    command: ({ name }, conversation) => onThread(name, conversation),
    continueHere: (_, conversation) => onThread("continueMoved", conversation),
    openThread: ({ threadId }) => app.showThread(threadId),
    copy: ({ text }) => window.navigator.clipboard.writeText(text),
    attachSelection: () => undefined,
    findFiles: () => undefined,
    login({ turnId }, conversation) {
      const command = conversation.turn(turnId).error?.login?.join(" ");
      dialogs.tell("warning", `Run \`${command}\` in a terminal on the host's machine, and then try again.`);
    },
    openFile: ({ target }) =>
      dialogs.tell("info", `${target} is on the host's machine. Changed files are under Review.`),
    openDiff({ entryId, at }, { state }) {
      const entry = state?.entries.find(({ id }) => id === entryId);
      const diff = entry?.kind === "toolCall" || entry?.kind === "permission" ? entry.content[at] : undefined;
      if (diff?.type === "diff") dialogs.show(baseName(diff.path), <ReportedDiff diff={diff} />);
    },
    review: async ({ turnId }, conversation) =>
      router.go({ screen: "review", threadId: await conversation.thread(), turnId }),
    revert: async ({ turnId }, conversation) => reverts.revert({ threadId: await conversation.thread(), turnId }),
    fork: async ({ turnId }, conversation) => threadActions.fork({ threadId: await conversation.thread(), turnId }),
    editPrompt: ({ turnId, text }, conversation) =>
      threadActions.editPrompt(conversation, conversation.turn(turnId), text),
  });

  navigator.on("post", (message) => post(message));
  navigator.on("moved", postContext);
  host.on("status", postContext);
  for (const part of [newThread, comments, worktree]) part.on("change", postContext);

  return {
    post: (message) => dialogs.attempt(() => handle(message)),
    listen: (receive) => void (post = receive),
  };
}
