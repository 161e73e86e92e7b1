import { appendFileSync, existsSync, readFileSync } from "node:fs";

// Every order, one a line. A café's later order for a day replaces its earlier one.
export function openBook(path) {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const orders = lines.filter(Boolean).map((line) => JSON.parse(line));
  return {
    add(order) {
      appendFileSync(path, JSON.stringify(order) + "\n");
      orders.push(order);
    },
    ordersFor(bakery, day) {
      const placed = orders.filter((order) => order.bakery === bakery && order.day === day);
      return [...new Map(placed.map((order) => [order.cafe, order])).values()];
    },
  };
}
