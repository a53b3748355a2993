import { review } from "./review";
import { tools } from "./tools";
import { inOneWindow } from "./suite";

inOneWindow({ tools, review });
