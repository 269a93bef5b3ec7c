import { createApi } from "../../src/hosts/inspector/api.js";
import { follow } from "../../src/hosts/inspector/page/feed.js";

/** What the page does to follow a run, with no server between it and the store. */
export function following({ store, runId }) {
  const api = createApi(store, {});
  return follow(runId, (method, query) => api[method](query as never) as never);
}
