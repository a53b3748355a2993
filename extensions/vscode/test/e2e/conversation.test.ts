import { agents } from "./agents";
import { conversation } from "./conversation";
import { firstRun } from "./firstRun";
import { look } from "./look";
import { remote } from "./remote";
import { search } from "./search";
import { threads } from "./threads";
import { inOneWindow } from "./suite";

inOneWindow({ firstRun, look, conversation, agents, threads, search, remote });
