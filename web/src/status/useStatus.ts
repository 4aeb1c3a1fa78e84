import { useEffect } from "preact/hooks";
import { api, body } from "../api/client";
import { reloadAll, useLoad } from "../api/useLoad";
import { revision } from "../app/activity";

/** The library's figures, kept fresh while it is indexed. */
export function useStatus() {
  const changes = revision.value;
  useEffect(reloadAll, [changes]);
  return useLoad("status", () => body(api.GET("/api/status")));
}
