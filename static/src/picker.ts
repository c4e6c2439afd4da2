// A picker is a search box over options that the server renders. templates/picker.templ has its markup.

const pickerOf = (event: Event) => (event.target as Element).closest?.<HTMLElement>("[data-picker]");
const part = <T extends HTMLElement>(picker: HTMLElement, selector: string) => picker.querySelector(selector) as T;
const button = (picker: HTMLElement) => part(picker, "[popovertarget]");
const popover = (picker: HTMLElement) => part(picker, "[popover]");
const search = (picker: HTMLElement) => part<HTMLInputElement>(picker, "[role=combobox]");
const options = (picker: HTMLElement) => [...picker.querySelectorAll<HTMLElement>("[role=option]")];
const highlighted = (picker: HTMLElement) => options(picker).findIndex((option) => option.ariaSelected === "true");

// Only one picker is open at a time.
let request = new AbortController();
let loading = Promise.resolve();

async function load(picker: HTMLElement) {
  request.abort();
  request = new AbortController();
  const { signal } = request;
  const results = part(picker, "[data-results]");
  const address = new URL(picker.dataset.picker ?? "", location.href);
  address.searchParams.set("q", search(picker).value);
  try {
    const response = await fetch(address, { signal, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    results.innerHTML = await response.text();
    highlight(picker, 0);
  } catch {
    if (!signal.aborted) results.textContent = "The choices could not be loaded. Type to try again.";
  }
}

function highlight(picker: HTMLElement, index: number) {
  const all = options(picker);
  const chosen = all.at(index % all.length);
  for (const option of all) option.ariaSelected = String(option === chosen);
  search(picker).setAttribute("aria-activedescendant", chosen?.id ?? "");
  chosen?.scrollIntoView({ block: "nearest" });
}

function choose(picker: HTMLElement, choice?: string) {
  if (choice === undefined) return;
  const value = part<HTMLInputElement>(picker, "input[type=hidden]");
  value.value = choice;
  value.dispatchEvent(new Event("input", { bubbles: true }));
  popover(picker).hidePopover();
  button(picker).focus();
}

function open(picker: HTMLElement, typed: string) {
  popover(picker).showPopover({ source: button(picker) });
  search(picker).value = typed;
  search(picker).focus();
  loading = load(picker);
}

document.addEventListener("click", (event) => {
  const target = event.target as Element;
  const offer = target.closest<HTMLElement>("[data-choice]");
  // A button elsewhere on the page can make a picker's choice.
  const picker = pickerOf(event) ?? document.getElementById(offer?.dataset.choiceFor ?? "")?.parentElement;
  if (!picker) return;
  if (button(picker).contains(target) && !popover(picker).matches(":popover-open")) {
    event.preventDefault();
    open(picker, "");
  }
  choose(picker, offer?.dataset.choice);
});

document.addEventListener("input", (event) => {
  const picker = pickerOf(event);
  if (picker && event.target === search(picker)) loading = load(picker);
});

document.addEventListener("keydown", (event) => {
  const picker = pickerOf(event);
  if (!picker) return;
  const { key, target } = event;
  if (target === button(picker) && /^[^ ]$/.test(key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    open(picker, key);
  }
  if (target !== search(picker)) return;
  if (key === "ArrowDown" || key === "ArrowUp") {
    event.preventDefault();
    highlight(picker, highlighted(picker) + (key === "ArrowDown" ? 1 : -1));
  } else if (key === "Enter") {
    event.preventDefault();
    // A quick typist's Enter means the best match for all that was typed.
    void loading.then(() => choose(picker, options(picker)[highlighted(picker)]?.dataset.choice));
  } else if (key === "Tab") {
    popover(picker).hidePopover();
  }
});
