// Stands for another extension that offers a language model tool, and for a slow language server.
const fs = require("node:fs");
const { setTimeout } = require("node:timers/promises");
const vscode = require("vscode");

/** Reports the text of an open FILE.slow as an error, but only once FILE.slow.ready exists. */
function slowServer() {
  const collection = vscode.languages.createDiagnosticCollection();
  const checked = new WeakMap();
  const check = async () => {
    for (;;) {
      await setTimeout(200);
      const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
      for (const document of vscode.workspace.textDocuments) {
        const { uri, version } = document;
        const tab = tabs.find(({ input }) => input?.uri?.path === uri.path);
        if (!tab || checked.get(tab) === version || !fs.existsSync(`${uri.fsPath}.ready`)) continue;
        checked.set(tab, version);
        const text = document.getText().trim();
        collection.set(uri, text ? [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), text)] : []);
      }
    }
  };
  void check();
}

exports.activate = () => {
  slowServer();
  vscode.lm.registerTool("helper_wait", {
    async invoke({ input: { path } }) {
      fs.appendFileSync(`${path}.runs`, "run\n");
      while (!fs.statSync(path, { throwIfNoEntry: false })?.size) await setTimeout(50);
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(fs.readFileSync(path, "utf8"))]);
    },
  });
};
