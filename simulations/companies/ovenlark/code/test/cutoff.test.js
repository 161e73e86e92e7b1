import assert from "node:assert/strict";
import { test } from "node:test";
import { firstOpenDay } from "../src/cutoff.js";

const bakery = { zone: "UTC", cutoffHour: 18 };

test("tomorrow is open until the cutoff", () => {
  assert.equal(firstOpenDay(bakery, new Date("2026-01-30T17:59:00Z")), "2026-01-31");
});

test("from the cutoff on, the day after is the first", () => {
  assert.equal(firstOpenDay(bakery, new Date("2026-01-30T18:00:00Z")), "2026-02-01");
});
