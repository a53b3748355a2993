import assert from "node:assert/strict";
import { test } from "node:test";
import { capabilities, contributes, extensionKind } from "../../package.json";

test("a workspace can set nothing that decides what runs", () => {
  const settings = Object.entries(contributes.configuration.properties);
  const open = settings.filter(([, setting]) => !("scope" in setting && setting.scope === "machine"));
  assert.deepEqual(
    open.map(([name]) => name),
    ["threadhost.notifications"],
  );
});

test("the extension runs beside the workspace, and only a trusted one", () => {
  assert.deepEqual([extensionKind, capabilities.untrustedWorkspaces.supported], [["workspace"], false]);
});
