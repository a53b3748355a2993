import type { Actions, ViewMessage } from "../messages";
import type { Conversation, ControllerServices } from "./conversation";
import type { Navigator } from "./navigator";

type Handlers = { [Name in keyof Actions]: (details: Actions[Name], conversation: Conversation) => unknown };

/** The handlers that each client supplies, because they need its files, dialogs or clipboard. */
export type ClientHandlers = Omit<Handlers, keyof ReturnType<typeof commonHandlers>>;

/** A double click must not make two threads or turns. */
const ONE_AT_A_TIME = new Set<keyof Actions>([
  "tryDemo",
  "retry",
  "goOn",
  "fork",
  "editPrompt",
  "continueHere",
  "setUp",
  "sendComments",
]);

/** Returns the function that runs an action from the view. It rejects with an error to show to the user. */
export function actionHandler(navigator: Navigator, client: ClientHandlers): (message: ViewMessage) => Promise<void> {
  const handlers: Handlers = { ...commonHandlers(navigator, navigator.services), ...client };
  const inProgress = new Set<keyof Actions>();
  return async <Name extends keyof Actions>({ name, details, viewId }: ViewMessage<Name>) => {
    const conversation = name === "ready" ? navigator.current : navigator.withViewId(viewId);
    if (!conversation || inProgress.has(name)) return;
    if (ONE_AT_A_TIME.has(name)) inProgress.add(name);
    try {
      await handlers[name](details, conversation);
    } finally {
      inProgress.delete(name);
    }
  };
}

function commonHandlers(navigator: Navigator, services: ControllerServices) {
  const { host, outbox } = services;
  const answered = new Set<string>();

  /** Only the first answer counts. A second click on this device is no news; another device's answer is. */
  async function answerOnce(threadId: string, entryId: string, send: () => Promise<{ accepted: boolean }>) {
    const key = `${threadId} ${entryId}`;
    if (answered.has(key)) return;
    answered.add(key);
    const { accepted } = await send().catch((error: unknown) => {
      answered.delete(key);
      throw error;
    });
    if (!accepted) throw new Error("Your answer was not used: this was already answered elsewhere, or withdrawn.");
  }

  return {
    type({ text }, conversation) {
      conversation.setDraft({ text });
      // Only a head start: if it fails, so does the prompt, where the user sees it.
      if (text) conversation.prepare().catch(services.logError);
    },
    attach: ({ block }, conversation) => conversation.attach(block),
    detach: ({ at }, conversation) =>
      conversation.setDraft({ attachments: conversation.draft.attachments.toSpliced(at, 1) }),
    chooseAgent: ({ agent }) => navigator.chooseAgent(agent),
    async tryDemo() {
      const { thread } = await host.request("thread/create", { agent: "demo", cwd: await services.folder() });
      await navigator.open(thread.id);
      await navigator.current.send([{ type: "text", text: "Show me around." }]);
    },
    configure: async (change, conversation) =>
      host.request("thread/configure", { ...change, threadId: await conversation.thread() }),

    send: ({ text, delivery }, conversation) => conversation.sendDraft(text, delivery),
    async resend({ turnId }, conversation) {
      const item = outbox.remove(turnId);
      if (item)
        await conversation.send(item.prompt, item.interrupt ? "interrupt" : item.steers ? "steer" : "queue", turnId);
    },
    async editUnsent({ turnId }, conversation) {
      const refused = outbox.of(conversation.threadId).find((item) => item.turnId === turnId && item.error);
      if (!refused) return conversation.editQueued(conversation.turn(turnId));
      outbox.remove(turnId);
      conversation.showOutgoing();
      conversation.restore(refused.prompt);
    },
    async retry({ turnId }, conversation) {
      await conversation.loadWhole(turnId);
      await conversation.send(conversation.turn(turnId).prompt);
    },
    cancel: async ({ turnId }, conversation) =>
      host.request("turn/cancel", { threadId: await conversation.thread(), turnId }),
    stop: (_, conversation) => conversation.stop(),
    stopJob: async ({ jobId }, conversation) =>
      host.request("job/stop", { threadId: await conversation.thread(), jobId }),
    goOn: async ({ at }, conversation) =>
      host.request("thread/continue", { threadId: await conversation.thread(), at }),
    sendComments: async (_, conversation) => host.request("comment/send", { threadId: await conversation.thread() }),
    setUp: async ({ skip }, conversation) =>
      host.request("worktree/setup", { threadId: await conversation.thread(), skip }),
    async approve(choice, conversation) {
      const threadId = await conversation.thread();
      await answerOnce(threadId, choice.entryId, () => host.request("permission/respond", { ...choice, threadId }));
    },
    async answer({ entryId, action, content }, conversation) {
      const threadId = await conversation.thread();
      if (content) {
        const { errors } = await host.request("question/check", { threadId, entryId, content });
        if (Object.keys(errors).length) return conversation.listener?.post({ type: "formErrors", entryId, errors });
      }
      conversation.listener?.post({ type: "focus" });
      await answerOnce(threadId, entryId, () =>
        host.request("question/respond", { threadId, entryId, action, content }),
      );
    },
    loadWhole: ({ id }, conversation) => conversation.loadWhole(id),
    loadOlder: (_, conversation) => host.ready && conversation.loadOlder(),
  } satisfies Partial<Handlers>;
}
