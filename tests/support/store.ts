import { existsSync } from "node:fs";
import { join } from "node:path";

import { type Home, program } from "./home";

/** Points a home at the large store that the `scale` benchmark leaves. Its data stays in the scratch folder. */
export function useLargeStore(home: Home) {
  const store = join(program(""), "../tmp/stores/large");
  if (!existsSync(store)) throw new Error("Run `scripts/bench large` first");
  const data = join(home.path, "data");
  Object.assign(home.env, { HOME: store, YARDLIGHT_HOME: data });
  return { store, data };
}
