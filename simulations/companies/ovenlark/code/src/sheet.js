// What a bakery has to bake for one day.
export function bakeSheet(book, bakery, day) {
  const counts = new Map();
  for (const order of book.ordersFor(bakery.id, day)) {
    for (const [product, count] of Object.entries(order.items)) {
      counts.set(product, (counts.get(product) ?? 0) + count);
    }
  }
  return [...counts].sort(([, a], [, b]) => b - a).map(([product, count]) => ({ product, count }));
}
