// Keeps the page current: it asks for itself again, and gets a 304 unless something has changed.
const EVERY_MS = 2000;
const SLOW_MS = 8000;
const main = document.querySelector("main");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

function show(state, why = "") {
  const live = document.getElementById("live");
  if (live.dataset.state !== state) live.dataset.state = live.textContent = state;
  live.title = why;
}

// A page is patched, and no node is moved, so selections, focus, typed text and scrolling stay where they are.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.attributes) return patchText(old, fresh.data);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  const twins = new Map(pairs(olds, news, LIKENESSES));
  const kept = new Set(twins.values());
  for (const node of olds) if (!kept.has(node)) node.remove();
  let next = old.firstChild;
  for (const node of news) {
    if (twins.has(node)) {
      patch(next, node);
      next = next.nextSibling;
    } else old.insertBefore(node, next);
  }
}

function patchText(node, text) {
  const most = Math.min(node.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && node.data[start] === text[start]) start++;
  while (end < most - start && node.data.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, node.length - start - end, text.slice(start, text.length - end));
}

// What makes a new node the same as an old one, surest first.
const LIKENESSES = [
  (node) => node.getAttribute?.("id") && `${node.nodeName}#${node.getAttribute("id")}`,
  (node) => sharing(node, node.textContent.trim()),
  (node) => sharing(node, node.textContent.trim().slice(0, 12)),
  (node) => sharing(node, node.textContent.trim().slice(-12)),
  (node) => node.attributes && sharing(node, `${node.getAttribute("name")}`),
  (node) => `${node.nodeName} ${node.getAttribute?.("name")}`,
];
const sharing = (node, text) => text && `${node.nodeName}.${node.getAttribute?.("class")} ${text}`;

// Each [new, old], in order. What one likeness leaves between its pairs goes to the next.
function pairs(olds, news, [likeness, ...weaker]) {
  if (!likeness || !olds.length || !news.length) return [];
  const places = Map.groupBy(olds.keys(), (at) => likeness(olds[at]));
  const alike = news.map((node, at) => [at, likeness(node) ? places.get(likeness(node))?.shift() : undefined]);
  const found = [];
  let [newFrom, oldFrom] = [0, 0];
  for (const [newAt, oldAt] of [...longestInOrder(alike), [news.length, olds.length]]) {
    for (const pair of pairs(olds.slice(oldFrom, oldAt), news.slice(newFrom, newAt), weaker)) found.push(pair);
    if (newAt < news.length) found.push([news[newAt], olds[oldAt]]);
    [newFrom, oldFrom] = [newAt + 1, oldAt + 1];
  }
  return found;
}

function longestInOrder(alike) {
  const ends = [];
  for (const pair of alike.filter(([, oldAt]) => oldAt !== undefined)) {
    const length = ends.findLastIndex((end) => end.pair[1] < pair[1]) + 1;
    ends[length] = { pair, before: ends[length - 1] };
  }
  const run = [];
  for (let end = ends.at(-1); end; end = end.before) run.push(end.pair);
  return run.reverse();
}

function wouldLoseTyping(fresh) {
  const names = new Set([...fresh.querySelectorAll("input, textarea")].map((field) => field.name));
  const fields = [...main.querySelectorAll("input:not([type=checkbox], [type=radio]), textarea")];
  return fields.some((field) => field.value !== field.defaultValue && !names.has(field.name));
}

async function refresh() {
  const headers = { "If-None-Match": main.dataset.version };
  const answer = await fetch(location.href, { headers, signal: AbortSignal.timeout(30000) });
  if (answer.status === 401 || answer.status === 403) return location.reload();
  if (answer.status === 304) return show("live");
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("main[data-version]");
  // A 404 is news too: what was here is gone.
  if (!fresh || !(answer.ok || answer.status === 404)) return show("out of date", `Relay answered ${answer.status}.`);
  if (wouldLoseTyping(fresh)) return show("paused", "The page has changed, and showing that would lose what you typed.");
  patch(main, fresh);
  document.title = page.title;
  show("live");
}

let timer;
async function keepCurrent(evenHidden) {
  clearTimeout(timer);
  timer = null;
  const slow = setTimeout(show, SLOW_MS, "out of date", "Relay is slow to answer.");
  if (evenHidden || !document.hidden) await refresh().catch(() => show("out of date", "Relay cannot be reached."));
  clearTimeout(slow);
  timer = setTimeout(keepCurrent, EVERY_MS);
}

function light({ target }) {
  const name = target.closest?.(".node")?.dataset.name;
  for (const edge of document.querySelectorAll(".edge")) {
    edge.classList.toggle("lit", name === edge.dataset.from || name === edge.dataset.to);
  }
}

addEventListener("pointerover", light);
addEventListener("focusin", light);
document.addEventListener("visibilitychange", () => timer && keepCurrent());
if (zone) document.cookie = `relay_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
if (main.dataset.version) keepCurrent(main.dataset.zone !== zone);
