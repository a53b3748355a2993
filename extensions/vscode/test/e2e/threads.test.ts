import { recovery } from "./recovery";
import { search } from "./search";
import { threads } from "./threads";
import { inOneWindow } from "./suite";

inOneWindow({ threads, search, recovery });
