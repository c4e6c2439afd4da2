// The timezone picker: a search box over options that the server renders.

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const search = () => byId<HTMLInputElement>("t-zone-search");
const options = () => [...document.querySelectorAll<HTMLElement>("#t-zone-options [role=option]")];
const highlighted = () => options().findIndex((option) => option.ariaSelected === "true");

let request = new AbortController();
let loading = Promise.resolve();

async function load() {
  request.abort();
  request = new AbortController();
  const { signal } = request;
  const results = byId("t-zone-results");
  try {
    const response = await fetch(`/zones?${new URLSearchParams({ q: search().value })}`, { signal, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    results.innerHTML = await response.text();
    highlight(0);
  } catch {
    if (!signal.aborted) results.textContent = "The timezones could not be loaded. Type to try again.";
  }
}

function highlight(index: number) {
  const all = options();
  const chosen = all.at(index % all.length);
  for (const option of all) option.ariaSelected = String(option === chosen);
  search().setAttribute("aria-activedescendant", chosen?.id ?? "");
  chosen?.scrollIntoView({ block: "nearest" });
}

function choose(option?: HTMLElement | null) {
  if (!option?.dataset.zone) return;
  const value = byId<HTMLInputElement>("t-zone-value");
  value.value = option.dataset.zone;
  value.dispatchEvent(new Event("input", { bubbles: true }));
  byId("t-zone-picker").hidePopover();
  byId("t-timezone").focus();
}

function open(typed: string) {
  byId("t-zone-picker").showPopover({ source: byId("t-timezone") });
  search().value = typed;
  search().focus();
  loading = load();
}

document.addEventListener("click", (event) => {
  const target = event.target as Element;
  if (target.closest("#t-timezone") && !byId("t-zone-picker").matches(":popover-open")) {
    event.preventDefault();
    open("");
  }
  choose(target.closest<HTMLElement>("#t-zone-options [role=option]"));
});

document.addEventListener("input", (event) => {
  if (event.target === search()) loading = load();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target === byId("t-timezone") && /^[^ ]$/.test(key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    open(key);
  }
  if (target !== search()) return;
  if (key === "ArrowDown" || key === "ArrowUp") {
    event.preventDefault();
    highlight(highlighted() + (key === "ArrowDown" ? 1 : -1));
  } else if (key === "Enter") {
    event.preventDefault();
    // A quick typist's Enter means the best match for all that was typed.
    void loading.then(() => choose(options()[highlighted()]));
  } else if (key === "Tab") {
    byId("t-zone-picker").hidePopover();
  }
});
