// Every request of the flow page goes through one queue, so replies arrive in the order of the edits.
import { answered, keyHeader } from "../base/once";
import { showNews, toast } from "../base/toast";
import { followBuilder, overtakesBuilder } from "./cron";
import { forget, remember, type Snapshot, stacks, travelled } from "./history";
import { type Control, fieldsOf, isTextField, panel, render, root, state } from "./page";
import { renumber } from "./rows";

const typingDelay = 120;
const retryDelay = 3000;
const requestTimeout = 20_000;

/** The controls that were changed since the panel was last posted. */
let touched = new Set<Control>();
/** A save that may or may not have arrived. It is sent again as it was, or later typing would conflict with it. */
let unanswered: Save | undefined;
let trouble: "" | "conflict" | "offline" = "";
let failure: HTMLElement | undefined;
let queue: Promise<unknown> = Promise.resolve();
let pending = 0;
let timer = 0;

export const isBusy = () => pending > 0;
export const isSaved = () => touched.size === 0 && !unanswered && root.dataset.state !== "dirty";

/** Whether an operation does more than show something. */
export const acts = (operation: URLSearchParams) =>
  operation.has("op") && !/^(poll|reload|show|unwatch|problems|review|ask-.*)$/.test(operation.get("op") as string);

function showState(): void {
  root.dataset.state = trouble || (touched.size > 0 || pending > 0 ? "dirty" : "saved");
  for (const [name, stack] of Object.entries(stacks)) {
    root.querySelector(`[data-history="${name}"]`)?.setAttribute("aria-disabled", String(stack.length === 0));
  }
}

function enqueue<T>(task: () => Promise<T>, quiet = false): Promise<T> {
  const weight = quiet ? 0 : 1;
  pending += weight;
  showState();
  const result = queue.then(task).finally(() => {
    pending -= weight;
    showState();
  });
  queue = result.catch(reportError);
  return result;
}

interface Reply {
  status: number;
  text: string;
  /** Unset where the request failed, and text says why. */
  isPage?: boolean;
  redirect?: string | null;
}

async function post(fields: URLSearchParams): Promise<Reply> {
  for (const name of ["node", "tab", "revision", "base", "watch"]) {
    if (!fields.has(name)) fields.set(name, state()[name] ?? "");
  }
  try {
    const response = await fetch(root.dataset.action as string, {
      method: "POST",
      body: fields,
      headers: { "HX-Request": "true", ...(acts(fields) && keyHeader()) },
      signal: AbortSignal.timeout(requestTimeout),
    });
    const { status, headers } = response;
    const isHTML = headers.get("Content-Type")?.startsWith("text/html");
    const isPage = isHTML && [200, 409, 422].includes(status);
    const text = isHTML && !isPage ? `The request failed with status ${status}.` : await response.text();
    if (acts(fields)) answered(response);
    return { status, text, isPage, redirect: headers.get("HX-Redirect") };
  } catch {
    return { status: 0, text: "Belfry cannot be reached. What you typed is still here." };
  }
}

function report({ isPage, text }: Reply): void {
  if (!isPage && failure?.isConnected && failure.firstChild?.textContent === text) return;
  failure?.remove();
  if (isPage) return;
  failure = toast(text, "failure");
  document.querySelector("dialog[open]")?.append(failure);
}

const snapshot = (): Snapshot => ({ document: state().document as string, node: state().node as string });

interface Handling {
  /** The controls whose changes the reply answers. */
  sent?: Set<Control>;
  /** Takes the change in place of the undo stack. */
  record?: (before: Snapshot) => void;
  prepare?: () => void;
}

/** Shows a reply and records its change for undo. */
async function accept(html: string, { sent = new Set(), record, prepare }: Handling): Promise<void> {
  const before = snapshot();
  const { base, tab } = { ...state() };
  const focused = document.activeElement;
  const keep = (control: Control) => {
    const samePanel = sent.size > 0 || (state().node === before.node && state().tab === tab);
    const typing = control === focused && isTextField(control) && (sent.has(control) || state().base === base);
    return samePanel && (touched.has(control) || typing);
  };
  await render(html, keep, prepare);
  showNews();
  const [field] = sent;
  if (state().foreign) forget();
  else if (record) record(before);
  else if (state().document !== before.document)
    remember(before, sent.size === 1 && isTextField(field) ? field.id : "");
}

interface Saving {
  action?: string;
  /** How the ids begin of the rows that the action shifts. */
  rows?: string;
  /** Decides a conflict: "theirs", or its key to keep what was typed. */
  resolve?: string;
}

interface Save extends Saving {
  fields: URLSearchParams;
  sent: Set<Control>;
}

/** Posts a save and shows its reply. It is false if the changes are still unsaved. */
async function deliver(saving: Save): Promise<boolean> {
  const { fields, sent, action, rows, resolve } = saving;
  const reply = await post(fields);
  report(reply);
  unanswered = reply.status === 0 || reply.status > 500 ? saving : undefined;
  if (reply.isPage && reply.status === 200) {
    trouble = "";
    if (resolve === "theirs") touched.clear();
    const catchUp = followBuilder(fields);
    if (action) await accept(reply.text, { prepare: () => rows && renumber(rows, action) });
    else await accept(reply.text, resolve === "theirs" ? {} : { sent });
    catchUp(touched);
    return true;
  }
  if (!unanswered) touched = new Set([...sent, ...touched]);
  if (reply.isPage) {
    trouble = "conflict";
    await render(reply.text, () => true);
  } else if (unanswered || touched.size > 0) {
    trouble = "offline";
    timer = window.setTimeout(save, retryDelay);
  }
  return false;
}

/** Posts the panel if it has changed, or for an action. It is false if the changes are still unsaved. */
async function flush(read: () => Saving = () => ({})): Promise<boolean> {
  clearTimeout(timer);
  const lost = unanswered;
  if (lost && !(await deliver(lost))) return false;
  const saving = read();
  // Pressing a button again because nothing seemed to happen is not a second action.
  const action = saving.action === lost?.action ? undefined : saving.action;
  if (touched.size === 0 && !action) return true;
  const fields = fieldsOf(panel());
  if (action) fields.set("action", action);
  if (saving.resolve) fields.set("resolve", saving.resolve);
  const changed = [...touched];
  const waiting = action ? [] : changed.filter((control) => overtakesBuilder(control, changed));
  for (const control of waiting) fields.set(control.name, (control as HTMLInputElement).defaultValue);
  touched = new Set(waiting);
  const sent = new Set(changed.filter((control) => !touched.has(control)));
  return (await deliver({ ...saving, action, fields, sent })) && (waiting.length === 0 || flush());
}

/** Saves the panel now. */
export const save = (saving: Saving = {}) => enqueue(() => flush(() => saving));

/** Saves the panel with a row's action, for where that row is once earlier replies have been shown. */
export const shiftRows = (button: HTMLButtonElement) =>
  enqueue(() => flush(() => (button.isConnected ? { action: button.value, rows: button.dataset.rows } : {})));

export function touch(control: Control): void {
  touched.add(control);
  showState();
  clearTimeout(timer);
  timer = window.setTimeout(save, isTextField(control) ? typingDelay : 0);
}

async function send(operation: URLSearchParams, record?: (before: Snapshot) => void): Promise<void> {
  const fields = fieldsOf(panel());
  const shown = { ...state() };
  for (const [name, value] of operation) fields.set(name === "op" ? name : `op.${name}`, value);
  const reply = await post(fields);
  if (reply.redirect) {
    root.dataset.leaving = "true";
    return location.assign(reply.redirect);
  }
  // Typing that began meanwhile belongs to the panel as it is. Showing another one can wait.
  if (touched.size > 0 && operation.get("op") === "poll") return;
  if (touched.size > 0 && operation.get("op") === "show") return (await flush()) ? send(operation) : undefined;
  if (!reply.isPage && operation.get("op") === "poll") return;
  report(reply);
  if (!reply.isPage) return;
  if (reply.status === 200 && operation.get("op") !== "poll") {
    document.querySelector<HTMLDialogElement>("#dialog dialog")?.close();
  }
  await accept(reply.text, { record });
  // What was typed meanwhile is still an edit of the earlier document, and must not undo what has come since.
  const { node, tab, foreign } = state();
  if (touched.size > 0 && node === shown.node && tab === shown.tab && (foreign || tab === "yaml"))
    state().base = shown.base;
}

/** Saves the panel, then asks the server for an operation. */
export function operate(read: () => URLSearchParams): Promise<void> {
  return enqueue(async () => {
    if (await flush()) await send(read());
    else if (trouble === "conflict") document.getElementById("flow-conflict")?.querySelector("button")?.focus();
  });
}

export function poll(): Promise<void> {
  return enqueue(async () => {
    if (isSaved() && !state().unsaved) await send(new URLSearchParams("op=poll"));
  }, true);
}

export function travel(direction: keyof typeof stacks): Promise<void> {
  return enqueue(async () => {
    const target = (await flush()) && stacks[direction].at(-1);
    if (target) await send(new URLSearchParams({ op: "restore", ...target }), (before) => travelled(direction, before));
  });
}

if (root) showState();
document.addEventListener("draft:rendered", showState);
// A slow reply must not take the focus from someone who has gone on typing. htmx moves it just after this event.
document.addEventListener("htmx:after:settle", () => {
  if (!touched.has(document.activeElement as Control)) return;
  for (const element of panel()?.querySelectorAll("[autofocus]") ?? []) element.removeAttribute("autofocus");
});
