import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { findBakery } from "./bakeries.js";
import { openBook } from "./book.js";
import { firstOpenDay } from "./cutoff.js";
import { placeOrder } from "./orders.js";
import { Refusal } from "./refusal.js";
import { bakeSheet } from "./sheet.js";

const book = openBook(process.env.ORDERS_FILE);

async function route(request) {
  const [, id, action, day] = request.url.split("/");
  const bakery = findBakery(id);
  if (!bakery) return [404, { error: "No such bakery." }];
  if (action === "open") return [200, { day: firstOpenDay(bakery, new Date()) }];
  if (action === "sheet") return [200, bakeSheet(book, bakery, day)];
  if (action !== "orders" || request.method !== "POST") return [404, { error: "No such page." }];
  const wanted = await json(request);
  try {
    return [201, placeOrder(book, bakery, wanted, new Date())];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.info(JSON.stringify({ refused: error.message, bakery: id, cafe: wanted.cafe }));
    return [422, { error: error.message }];
  }
}

// The gateway in front has already signed the caller in.
createServer(async (request, response) => {
  const [status, body] = await route(request).catch((error) => {
    console.error(error);
    return [500, { error: "Something went wrong." }];
  });
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
}).listen(process.env.PORT ?? 8080, "127.0.0.1");
