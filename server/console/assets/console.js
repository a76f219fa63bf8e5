// Every page works without this. It adds: pages that keep themselves fresh, confirmations in a
// dialog, a log that follows, the browser's time zone, and a few keys.
const main = document.getElementById("main");
const dialog = document.getElementById("dialog");
const offline = document.getElementById("offline");

let timer;
let latest = 0; // the number of the newest refresh; the reply to an older one is dropped

// load fetches a page. If the server leads elsewhere, as when a session has ended, the browser follows.
async function load(url) {
  const reply = await fetch(url, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(35_000) });
  if (reply.status >= 500) throw new Error(reply.statusText);
  if (reply.redirected) {
    location.assign(reply.url);
    return new Promise(() => {});
  }
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  const began = performance.now();
  let failed = false;
  try {
    const page = await load(location.href);
    if (mine !== latest) return;
    document.title = page.title;
    for (const part of ["main", ".zone"]) morph(document.querySelector(part), page.querySelector(part));
  } catch {
    failed = true;
  }
  if (mine !== latest) return;
  offline.hidden = !failed;
  // A page that is costly to make asks less often.
  schedule(failed ? 2000 : main.dataset.pace * Math.max(1000, 5 * (performance.now() - began)));
}

function schedule(delay) {
  if (delay > 0) timer = setTimeout(() => document.hidden || refresh(), delay);
}

// morph makes a node like another and keeps what it can, so that focus, scrolling and typing survive.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  if (node.matches("[data-own]") || node.isEqualNode(wanted)) return;
  const follows = node.matches("[data-follow]");
  if (follows && isBeingRead(node)) return;

  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const byID = new Map([...node.children].map((child) => [child.id, child]));
  const children = [...wanted.childNodes];
  const ids = new Set(children.map((child) => child.id));
  for (const [id, child] of byID) if (id && !ids.has(id)) child.remove();
  let next = node.firstChild;
  for (const child of children) {
    const match = child.id ? byID.get(child.id) : !next?.id && next;
    if (match?.nodeName !== child.nodeName) {
      node.insertBefore(child, next);
      if (child.nodeType === Node.ELEMENT_NODE) showEnds(child);
      continue;
    }
    if (match === next) next = next.nextSibling;
    else node.insertBefore(match, next);
    morph(match, child);
  }
  while (next?.nextSibling) next.nextSibling.remove();
  next?.remove();
  if (follows) node.scrollTop = node.scrollHeight;
}

// A log stands still while it is scrolled up, or has text selected.
function isBeingRead(log) {
  const selection = getSelection();
  return log.scrollHeight - log.scrollTop - log.clientHeight > 24 || (!selection.isCollapsed && log.contains(selection.anchorNode));
}

// showEnds scrolls logs to their last line, and a wide flow to the chosen step.
function showEnds(within) {
  for (const log of [within, ...within.querySelectorAll("[data-follow]")]) {
    if (log.matches("[data-follow]")) log.scrollTop = log.scrollHeight;
  }
  const box = within.querySelector('.chart [aria-current="true"]');
  const chart = box?.closest(".chart");
  chart?.scrollBy(box.getBoundingClientRect().left - chart.getBoundingClientRect().left - (chart.clientWidth - box.offsetWidth) / 2, 0);
}

async function openSheet(url) {
  const page = await load(url).catch(() => null);
  const sheet = page?.querySelector(".sheet");
  if (!sheet) return location.assign(url);
  const focused = document.activeElement.id;
  const reason = dialog.open && dialog.querySelector("#reason")?.value;
  dialog.replaceChildren(sheet);
  if (reason && sheet.querySelector("#reason")) sheet.querySelector("#reason").value = reason;
  if (dialog.open) document.getElementById(focused)?.focus();
  else dialog.showModal();
}

document.addEventListener("click", async (event) => {
  if (!event.target.closest(".menu")) document.querySelector(".menu").open = false;
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (link.matches("[data-dialog]")) {
    event.preventDefault();
    openSheet(link.href);
  } else if (link.matches("dialog [data-close]")) {
    event.preventDefault();
    dialog.close();
  } else if (link.matches("[data-swap]")) {
    event.preventDefault();
    history.pushState(null, "", link.href);
    const top = link.getBoundingClientRect().top;
    await refresh();
    if (!link.closest("main .tree")) return;
    if (matchMedia("(max-width: 1000px)").matches) document.getElementById("step").scrollIntoView();
    else scrollBy(0, link.getBoundingClientRect().top - top); // the flow above may have changed its height
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-preview] *, [data-auto] select")) target.form.requestSubmit();
  // What was previewed is no longer what the fields say.
  if (target.matches("[data-preview] *, .range *")) target.closest(".sheet").querySelector("#confirm")?.setAttribute("disabled", "");
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "get") return;
  event.preventDefault();
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  const url = `${form.getAttribute("action")}?${new URLSearchParams(filled)}`;
  if (dialog.contains(form)) openSheet(url);
  else location.assign(url);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".menu").open = false;
  if (dialog.open || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  if (event.key === "/") {
    const search = main.querySelector("[type=search]");
    if (search) event.preventDefault();
    search?.focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...main.querySelectorAll(main.querySelector(".tree") ? ".tree > li > a" : ".whole")];
    let at = rows.indexOf(document.activeElement);
    if (at < 0) at = rows.findIndex((row) => row.matches('[aria-current="true"]'));
    rows[Math.max(at + (event.key === "j" ? 1 : -1), 0)]?.focus();
  }
});

addEventListener("popstate", refresh);
document.addEventListener("visibilitychange", () => document.hidden || (main.dataset.pace > 0 && refresh()));
showEnds(main);
const section = document.querySelector(".top [aria-current]");
section?.parentNode.scrollTo(section.offsetLeft - innerWidth / 2, 0);

// The server writes times in the zone that this cookie names. A sign-in link cannot be asked for again.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zoneCookie = `tejun_zone=${encodeURIComponent(zone)}`;
const zoneIsNew = !document.cookie.split("; ").includes(zoneCookie);
document.cookie = `${zoneCookie}; path=/; max-age=31536000; samesite=lax`;
if (zoneIsNew && document.documentElement.dataset.zone !== zone && !location.pathname.startsWith("/sign-in/")) refresh();
else schedule(main.dataset.pace * 1000);
