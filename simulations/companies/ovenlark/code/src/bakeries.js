import { readFileSync } from "node:fs";

const all = JSON.parse(readFileSync(new URL("../data/bakeries.json", import.meta.url)));

export function findBakery(id) {
  return Object.hasOwn(all, id) ? { id, ...all[id] } : undefined;
}
