import { Refusal } from "./refusal.js";

export function totalCents(bakery, items) {
  let total = 0;
  for (const [product, count] of Object.entries(items)) {
    if (!Object.hasOwn(bakery.prices, product)) throw new Refusal(`${bakery.name} does not bake ${product}.`);
    if (!Number.isInteger(count) || count < 1) throw new Refusal(`Give a whole number for ${product}.`);
    total += bakery.prices[product] * count;
  }
  if (total < bakery.minimumCents) {
    throw new Refusal(`The smallest order is $${(bakery.minimumCents / 100).toFixed(2)}.`);
  }
  return total;
}
