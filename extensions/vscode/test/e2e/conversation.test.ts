import { composer } from "./composer";
import { conversation } from "./conversation";
import { firstRun } from "./firstRun";
import { look } from "./look";
import { remote } from "./remote";
import { threads } from "./threads";
import { inOneWindow } from "./suite";

inOneWindow({ firstRun, look, conversation, composer, threads, remote });
