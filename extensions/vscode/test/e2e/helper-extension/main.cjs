// Stands for another extension that offers a language model tool.
const fs = require("node:fs");
const { setTimeout } = require("node:timers/promises");
const vscode = require("vscode");

exports.activate = () =>
  vscode.lm.registerTool("helper_wait", {
    async invoke({ input: { path } }) {
      fs.appendFileSync(`${path}.runs`, "run\n");
      while (!fs.statSync(path, { throwIfNoEntry: false })?.size) await setTimeout(50);
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(fs.readFileSync(path, "utf8"))]);
    },
  });
