import { recovery } from "./recovery";
import { threads } from "./threads";
import { inOneWindow } from "./suite";

inOneWindow({ threads, recovery });
