// Keeps the page current: it asks for itself again, and gets a 304 unless something has changed.
const EVERY_MS = 2000;

function show(state) {
  const live = document.getElementById("live");
  live.dataset.state = live.textContent = state;
}

// A new page must not take away what someone is typing or selecting.
function inUse(main) {
  const typing = [...main.querySelectorAll("input, textarea")].some((field) => field.value !== field.defaultValue);
  return typing || !getSelection().isCollapsed;
}

function replace(main, fresh) {
  const twin = (element) => element.id && document.getElementById(element.id);
  const kept = [...main.querySelectorAll("[id]")].map((old) => [old, old.scrollLeft, old.scrollTop]);
  const focused = document.activeElement;
  main.replaceWith(fresh);
  for (const [old, left, top] of kept) {
    if (old.open) twin(old)?.setAttribute("open", "");
    twin(old)?.scrollTo(left, top);
  }
  const link = [...fresh.querySelectorAll("a[href]")].find((a) => main.contains(focused) && a.href === focused.href);
  (twin(focused) || link)?.focus({ preventScroll: true });
}

async function refresh() {
  const main = document.querySelector("main");
  const headers = { "If-None-Match": main.dataset.version };
  const answer = await fetch(location.href, { headers, signal: AbortSignal.timeout(30000) });
  if (answer.status === 401) return location.reload();
  if (answer.ok) {
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!inUse(main)) replace(main, page.querySelector("main"));
  }
  show(answer.ok || answer.status === 304 ? "live" : "out of date");
}

async function keepCurrent() {
  if (!document.hidden) await refresh().catch(() => show("out of date"));
  setTimeout(keepCurrent, EVERY_MS);
}

function light({ target }) {
  const name = target.closest?.(".node")?.dataset.name;
  for (const edge of document.querySelectorAll(".edge")) {
    edge.classList.toggle("lit", name === edge.dataset.from || name === edge.dataset.to);
  }
}

addEventListener("pointerover", light);
addEventListener("focusin", light);
if (document.querySelector("main").dataset.version) keepCurrent();
