import { defineCommand } from "../command.js";
import { portFlag, portOf, withInspector } from "../inspector.js";
import { pricesFlag } from "../prices.js";
import { stopSignal } from "../signals.js";
import { storeFlag, withStore } from "../store.js";
import { note } from "../view/text.js";

export const command = defineCommand({
  args: [],
  flags: { ...portFlag, ...pricesFlag, ...storeFlag },
  async run(_, flags) {
    portOf(flags);
    await withStore(flags, (store) => {
      const stopped = stopSignal();
      return withInspector(store, flags, (announce) => {
        announce();
        note("Ctrl-C stops it.");
        return stopped;
      });
    });
  },
});
