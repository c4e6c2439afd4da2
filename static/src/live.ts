// Live regions poll. These rules keep them from moving what someone is reading.
import htmx from "htmx.org";

function isReading(region: HTMLElement): boolean {
  const list = region.querySelector("[data-reading]");
  if (!list) return false;
  const pointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  return pointedAt || list.matches(":focus-within") || window.scrollY > 0;
}

function hasSelection(region: HTMLElement): boolean {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(region, true);
}

document.addEventListener("htmx:config:request", (event) => {
  const { target: region, sourceEvent, request } = event.detail.ctx;
  if (!(region instanceof HTMLElement && region.matches("[data-live]") && sourceEvent?.type === "every")) return;
  if (document.querySelector("#live:not(:checked)") || hasSelection(region)) event.preventDefault();
  else if (region.dataset.shown && isReading(region)) request.action += `&shown=${region.dataset.shown}`;
});

document.addEventListener("click", ({ target }) => {
  const region = target instanceof Element && target.closest("[data-show-newer]")?.closest("[data-live]");
  if (!region) return;
  window.scrollTo(0, 0);
  htmx.trigger(region, "refresh");
});

// A log follows its end as it grows, unless the reader has scrolled up in it.
const scrolledUp = new WeakSet<Element>();

document.addEventListener(
  "scroll",
  ({ target: log }) => {
    if (!(log instanceof Element && log.matches("[data-follow]"))) return;
    if (log.scrollHeight - log.scrollTop - log.clientHeight > 8) scrolledUp.add(log);
    else scrolledUp.delete(log);
  },
  true,
);

function followLogs(): void {
  for (const log of document.querySelectorAll("[data-follow]")) {
    if (!scrolledUp.has(log)) log.scrollTop = log.scrollHeight;
  }
}

document.addEventListener("htmx:after:swap", followLogs);
document.addEventListener("toggle", followLogs, true);
followLogs();
