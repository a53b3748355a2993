/** The buttons of a message, each with what it does. */
export type Offers = Record<string, () => unknown>;

export interface Choice {
  label: string;
  description?: string;
}

/** The ways to ask and to tell the user. Each client brings its own. All text is plain. */
export interface Dialogs {
  /** Resolves to the button that was chosen, if any. */
  confirm(question: string, detail: string, ...buttons: string[]): PromiseLike<string | undefined>;
  choose<Item extends Choice>(title: string, hint: string, items: readonly Item[]): PromiseLike<Item | undefined>;
  /** Says something without waiting for an answer. */
  tell(level: "info" | "warning", text: string, offers?: Offers): void;
  withProgress<Result>(title: string, work: () => Promise<Result>): PromiseLike<Result>;
}
