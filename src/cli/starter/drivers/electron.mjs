// conform opens your app through this file, types into it, and reads its visible text.
import { servePage } from "claude-conform";
import { _electron } from "playwright-core";

const open = async () => (await _electron.launch({ args: ["."] })).firstWindow();

