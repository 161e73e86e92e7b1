import { firstOpenDay } from "./cutoff.js";
import { totalCents } from "./prices.js";
import { Refusal } from "./refusal.js";

export function placeOrder(book, bakery, { cafe, day, items }, now) {
  if (!cafe || !items || !/^\d{4}-\d\d-\d\d$/.test(day)) throw new Refusal("Give the café, the day and the items.");
  if (day < firstOpenDay(bakery, now)) throw new Refusal("Ordering for that day has closed.");
  const order = { bakery: bakery.id, cafe, day, items, cents: totalCents(bakery, items), at: now.toISOString() };
  book.add(order);
  return order;
}
