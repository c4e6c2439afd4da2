// The box in which a schedule is typed. The server reads the text; nothing is stored before Enter.
import { ask } from "./base/dialogs";
import { operate, travel } from "./editor/autosave";
import { activate } from "./editor/commands";
import "./editor/curl";
import { fieldsOf, root, state } from "./editor/page";

const typingDelay = 80;
const speakingDelay = 600;

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const field = () => byId<HTMLTextAreaElement>("box-text");
const choice = () => byId<HTMLInputElement>("box-reading");
const dropped = () => byId<HTMLInputElement>("box-drop");
const options = () => [...document.querySelectorAll<HTMLElement>("#box-options [role=option]")];
const highlighted = () => options().find((option) => option.ariaSelected === "true");

let request = new AbortController();
let typing = 0;
let speaking = 0;

/** Shows the reading of the text as it stands. It is false if the text changed meanwhile, or the request failed. */
async function read(): Promise<boolean> {
  clearTimeout(typing);
  request.abort();
  request = new AbortController();
  const { signal } = request;
  if (!field()) return false;
  if (field().value.trim() === "") return show("");
  const body = root ? new URLSearchParams({ node: state().node as string }) : fieldsOf(field().form);
  body.set("schedule", field().value);
  body.set("reading", choice().value);
  body.set("drop", dropped().value);
  try {
    const response = await fetch(byId("box").dataset.url as string, {
      method: "POST",
      body,
      headers: { "HX-Request": "true" },
      signal,
    });
    const text = await response.text();
    const isHTML = response.headers.get("Content-Type")?.startsWith("text/html");
    if (signal.aborted) return false;
    if (response.ok) return show(text);
    showFailure(isHTML ? `The request failed with status ${response.status}.` : text);
  } catch {
    if (!signal.aborted) showFailure("Belfry cannot be reached. Press Enter to try again.");
  }
  return false;
}

function show(html: string): boolean {
  const result = byId("box-result");
  const focused = document.activeElement as HTMLElement;
  const wanted = highlighted()?.textContent;
  result.innerHTML = html;
  result.ariaBusy = "false";
  if (!focused.isConnected) (byId(focused.id) ?? field()).focus();
  highlight(options().find((option) => option.textContent === wanted));
  if (options().length > 0) field().setAttribute("aria-controls", "box-options");
  else field().removeAttribute("aria-controls");
  speak(result.querySelector<HTMLElement>("[data-spoken]")?.dataset.spoken ?? "");
  return html !== "";
}

function showFailure(message: string): void {
  show("");
  const note = document.createElement("p");
  note.className = "error";
  note.textContent = message;
  byId("box-result").append(note);
  speak(message);
}

function speak(words: string): void {
  clearTimeout(speaking);
  const region = byId("box-spoken");
  region.textContent = "";
  speaking = window.setTimeout(() => region.append(words), speakingDelay);
}

function highlight(chosen?: HTMLElement): void {
  for (const option of options()) option.ariaSelected = String(option === chosen);
  if (chosen) field().setAttribute("aria-activedescendant", chosen.id);
  else field().removeAttribute("aria-activedescendant");
  chosen?.scrollIntoView({ block: "nearest" });
}

function textChanged(): void {
  request.abort();
  highlight();
  choice().value = "";
  if (field().value === "") dropped().value = "";
  field().ariaInvalid = null;
  byId("box-text-error")?.remove();
  byId("box-result").ariaBusy = "true";
  clearTimeout(typing);
  typing = window.setTimeout(read, typingDelay);
}

function setText(text: string): void {
  field().value = text;
  textChanged();
  if (text === "") show("");
}

function choose(option: HTMLElement): void {
  if (option.dataset.text) setText(option.dataset.text);
  choice().value = option.dataset.reading ?? "";
  field().ariaInvalid = null;
  field().focus();
  highlight();
  void read();
}

let using = false;

/** Reads once more, so that a quick typist's Enter means all that was typed. */
async function use(): Promise<void> {
  if (using) return;
  using = true;
  try {
    if (!(await read())) return;
    const operation = byId("box-use")?.dataset.fill;
    if (!document.querySelector("#box [data-usable]")) field().ariaInvalid = "true";
    else if (operation) await operate(() => new URLSearchParams(operation));
    else field().form?.requestSubmit();
  } finally {
    using = false;
  }
}

function moveHighlight(event: KeyboardEvent): void {
  const down = event.key === "ArrowDown";
  const current = highlighted();
  const onLastLine = !field().value.includes("\n", field().selectionEnd);
  if (options().length === 0 || !(current || (down && onLastLine))) return;
  event.preventDefault();
  const index = current ? options().indexOf(current) : -1;
  highlight(options()[down ? (index + 1) % options().length : index - 1]);
}

document.addEventListener("keydown", (event) => {
  if (event.target !== field() || event.isComposing || event.shiftKey) return;
  const option = highlighted();
  const justFilled = field().value === "" && document.querySelector("[data-filled]");
  if (event.key === "Enter") {
    event.preventDefault();
    if (option) choose(option);
    else if (!event.repeat) void use();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    moveHighlight(event);
  } else if (event.key === "Escape") {
    highlight();
  } else if (event.key === "z" && (event.ctrlKey || event.metaKey) && justFilled) {
    event.preventDefault();
    void travel("undo");
  }
});

document.addEventListener("input", (event) => {
  const target = event.target as HTMLInputElement;
  if (target.id === "box-text") {
    textChanged();
  } else if (target.dataset.keep) {
    const unticked = document.querySelectorAll<HTMLElement>("[data-keep]:not(:checked)");
    dropped().value = [...unticked].map((box) => box.dataset.keep).join(" ");
    void read();
  } else if (!root && target.form && target.form === field()?.form) {
    void read();
  }
});

document.addEventListener("click", (event) => {
  const target = event.target as Element;
  const option = target.closest<HTMLElement>("#box-options [role=option]");
  if (option) choose(option);
  else if (target.closest("#box-use")) void use();
});

/** Keeps each trigger's text while others are shown, and says so before it would be left behind. */
function followEditor(): void {
  const texts = new Map<string, string>();
  const waiting = () => [...texts.values()].find((text) => text.trim() !== "");
  let shown = { field: field(), node: state().node as string, document: state().document };
  const note = () => shown.field && texts.set(shown.node, shown.field.value);

  document.addEventListener("draft:rendered", () => {
    note();
    const before = shown;
    shown = { field: field(), node: state().node as string, document: state().document };
    if (!field()) return;
    const filled = document.querySelector<HTMLElement>("[data-filled]")?.dataset.filled;
    if (shown.field !== before.field || shown.node !== before.node) {
      setText("");
      setText(texts.get(shown.node) ?? "");
    } else if (filled?.trim() === field().value.trim()) {
      setText("");
    } else if (shown.document !== before.document) {
      void read();
    }
  });

  async function confirmPublishing(event: MouseEvent): Promise<void> {
    const button = (event.target as Element).closest<HTMLElement>('[data-op="op=review"]');
    note();
    const text = waiting();
    if (!button || !text || using) return;
    event.stopPropagation();
    const message = `“${text.trim().slice(0, 80)}” is still in the schedule box. It is not in the draft until you press Enter there.`;
    if (await ask(message, "Go on without it")) await activate(button);
    else field()?.focus();
  }
  document.addEventListener("click", confirmPublishing, true);

  addEventListener("beforeunload", (event) => {
    note();
    if (waiting() && !root.dataset.leaving) event.preventDefault();
  });
}

if (root) followEditor();
// The browser may have put back what was typed before a reload.
if (field()?.value) void read();
