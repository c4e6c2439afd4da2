// Turns clicks, keys and typing on the flow page into saves and operations.
import { ask } from "../base/dialogs";
import { repeatable } from "../base/once";
import { acts, isBusy, isSaved, operate, poll, save, shiftRows, touch, travel } from "./autosave";
import { type Control, fieldsOf, isTextField, panel, root, state } from "./page";
import { revealPanel } from "./reveal";

const idlePoll = 10_000;
const waitingPoll = 1500;
const runPoll = 250;

/** Text that the draft cannot hold would be lost by going on, so the user is asked first. */
async function mayGoOn(): Promise<boolean> {
  if (!isSaved()) await save();
  return !state().unsaved || ask("A field here has an error that keeps it from being saved.", "Go on without it");
}

/** The actions that have yet to be answered. Asking for one of them again is impatience. */
const underWay = new Set<string>();

/** Runs the operation in an element's data-op. */
export async function activate(element: HTMLElement): Promise<void> {
  const clicked = element.dataset.op as string;
  if (element.ariaDisabled === "true" || underWay.has(clicked)) return;
  if (acts(new URLSearchParams(clicked)) && !element.matches(repeatable)) underWay.add(clicked);
  await saveAndOperate(element).finally(() => underWay.delete(clicked));
}

async function saveAndOperate(element: HTMLElement): Promise<void> {
  const clicked = element.dataset.op;
  // Saving a step's name may change its id, and with it the operations that name the step.
  const { node } = { ...state() };
  if (!(await mayGoOn())) return;
  const renamed = state().node !== node && element.isConnected;
  const operation = new URLSearchParams(renamed ? element.dataset.op : clicked);
  await operate(() => operation);
}

function onClick(event: MouseEvent): void {
  const target = event.target as Element;
  const link = target.closest("a");
  if (link && (event.ctrlKey || event.metaKey || event.shiftKey || link.target || link.hash)) return;
  const control = target.closest<HTMLElement>("[data-op], [data-history], [data-conflict]");
  if (control?.dataset.op) {
    event.preventDefault();
    const operation = new URLSearchParams(control.dataset.op);
    const opensForm = operation.get("op") === "show" && operation.get("node");
    // From the keyboard, selecting a step leaves the focus on the canvas.
    activate(control).then(() => event.detail > 0 && opensForm && revealPanel());
  } else if (control?.dataset.history) {
    travel(control.dataset.history as "undo" | "redo");
  } else if (control) {
    save({ resolve: control.dataset.conflict });
  } else if (link && !isSaved()) {
    event.preventDefault();
    save().then(() => location.assign(link.href));
  }
}

function onSubmit(event: SubmitEvent): void {
  const form = event.target as HTMLFormElement;
  if (form === panel()) {
    event.preventDefault();
    const button = event.submitter as HTMLButtonElement | null;
    if (button?.dataset.rows) shiftRows(button);
    else save({ action: button?.name === "action" ? button.value : undefined });
  } else if (form.matches("[data-op-form]")) {
    event.preventDefault();
    const operation = fieldsOf(form, event.submitter);
    if (!isBusy()) operate(() => operation);
  }
}

function onInput({ target, type }: Event): void {
  const control = target as Control;
  // A text field's change only repeats its last input.
  if (type === "change" && isTextField(control) && control.type !== "hidden") return;
  if (control.name && control.form === panel()) touch(control);
}

function onKey(event: KeyboardEvent): void {
  if (!(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (key === "s") save();
  else if ((key === "z" || key === "y") && !isTextField(event.target)) {
    travel(key === "y" || event.shiftKey ? "redo" : "undo");
  } else return;
  event.preventDefault();
}

const isUndisturbed = () => !document.hidden && !document.querySelector("dialog[open], :popover-open");

function keepFresh(): void {
  let quietSince = performance.now();
  let polling = false;
  document.addEventListener("draft:rendered", () => {
    quietSince = performance.now();
  });
  setInterval(() => {
    const quiet = performance.now() - quietSince;
    const { running, listening } = state();
    const due =
      running || listening
        ? (running && running !== "waiting") || quiet > waitingPoll
        : quiet > idlePoll && !panel()?.contains(document.activeElement);
    if (polling || !due || !isUndisturbed()) return;
    quietSince = performance.now();
    polling = true;
    poll().finally(() => {
      polling = false;
    });
  }, runPoll);
  document.addEventListener("visibilitychange", () => (isUndisturbed() ? poll() : save()));
}

if (root) {
  document.addEventListener("click", onClick);
  document.addEventListener("submit", onSubmit);
  document.addEventListener("input", onInput);
  document.addEventListener("change", onInput);
  document.addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => {
    if (!root.dataset.leaving && (!isSaved() || state().unsaved)) event.preventDefault();
  });
  keepFresh();
}
