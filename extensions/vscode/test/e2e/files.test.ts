import { recovery } from "./recovery";
import { review } from "./review";
import { search } from "./search";
import { tools } from "./tools";
import { inOneWindow } from "./suite";

inOneWindow({ tools, review, search, recovery });
