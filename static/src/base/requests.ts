// A failed request shows a message and leaves the page, and whatever was typed in it, alone.
import htmx, { type HtmxRequestCtx } from "htmx.org";
import { toast } from "./toast";

// Whether a fold or dialog is open is the reader's choice, which a morph must not undo.
htmx.config.morphIgnore?.push("open");
// A fold with a new id is a new fold, although the morph reuses its element.
htmx.registerExtension("folds", {
  htmx_before_morph_node(_: Element, { oldNode, newNode }: { oldNode: Node; newNode: HTMLDetailsElement }) {
    if (oldNode instanceof HTMLDetailsElement && oldNode.id !== newNode.id) oldNode.open = newNode.open;
  },
});
htmx.config.history = "reload";

const failures = new WeakMap<Element, HTMLElement>();
const isPoll = (ctx: HtmxRequestCtx) => ctx.sourceEvent?.type === "every";

function clearFailure(source: Element): void {
  failures.get(source)?.remove();
  failures.delete(source);
}

function fail({ sourceElement }: HtmxRequestCtx, message: string): void {
  const note = toast(message, "failure");
  if (note !== failures.get(sourceElement)) clearFailure(sourceElement);
  const dialog = sourceElement.closest("dialog[open]");
  // A modal dialog would cover the message and make it inert.
  if (dialog) {
    note.classList.add("mt-4");
    dialog.append(note);
  }
  failures.set(sourceElement, note);
}

document.addEventListener("htmx:before:request", (event) => {
  if (document.hidden && isPoll(event.detail.ctx)) event.preventDefault();
});

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  const status = ctx.response?.status ?? 0;
  const plain = ctx.response?.headers.get("Content-Type")?.startsWith("text/plain");
  // 409 and 422 in HTML are a form coming back with its problems marked.
  if (status < 400 || (!plain && (status === 409 || status === 422))) {
    clearFailure(ctx.sourceElement);
    return;
  }
  event.preventDefault();
  fail(ctx, plain && ctx.text ? ctx.text : `The request failed with status ${status}. What you typed is still here.`);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx && !ctx.response) fail(ctx, "Belfry cannot be reached. What you typed is still here.");
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.response?.status === 422 && ctx.sourceElement.matches("[data-form]")) {
    ctx.sourceElement.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }
});
