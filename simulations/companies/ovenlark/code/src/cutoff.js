const DAY = 24 * 60 * 60 * 1000;

function clockAt(bakery, now) {
  return { day: now.toISOString().slice(0, 10), hour: now.getUTCHours() };
}

function plusDays(day, days) {
  return new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
}

// Tomorrow until the bakery's cutoff, and the day after from then on.
export function firstOpenDay(bakery, now) {
  const { day, hour } = clockAt(bakery, now);
  return plusDays(day, hour < bakery.cutoffHour ? 1 : 2);
}
