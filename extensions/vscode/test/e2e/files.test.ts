import { composer } from "./composer";
import { recovery } from "./recovery";
import { review } from "./review";
import { tools } from "./tools";
import { worktrees } from "./worktrees";
import { inOneWindow } from "./suite";

inOneWindow({ tools, review, composer, recovery, worktrees });
