import { LabIcon } from "@jupyterlab/ui-components";
import fix from "./icons/fix.svg";
import loop from "./icons/loop.svg";

export const loopIcon = new LabIcon({ name: "reflexnb:loop", svgstr: loop });
export const fixIcon = new LabIcon({ name: "reflexnb:fix", svgstr: fix });
