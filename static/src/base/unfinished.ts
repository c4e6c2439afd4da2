// A browser gives a half-typed or impossible date, time or number the value "", like a field that was
// emptied on purpose. This keeps the two apart in every form.
import htmx from "htmx.org";

/** Is sent in place of such a value. No reader on the server accepts it; see triggerform.Unfinished. */
const standIn = "incomplete";

const isUnfinished = (target: unknown): target is HTMLInputElement =>
  target instanceof HTMLInputElement && target.validity.badInput;

/** What each field held when typing began. On the way from 03/31 to 11/31 it holds 01/31, which nobody meant. */
const earlier = new WeakMap<object, string>();

document.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLInputElement && !target.validity.badInput) earlier.set(target, target.value);
});

/** A control's value as it is sent. */
export function sentValue(control: { value: string }): string {
  return isUnfinished(control) ? `${standIn} ${earlier.get(control) ?? ""}`.trim() : control.value;
}

document.addEventListener("formdata", ({ target, formData }) => {
  const controls = [...(target as HTMLFormElement).elements] as HTMLInputElement[];
  for (const { name } of controls.filter((control) => isUnfinished(control) && control.name)) {
    const namesakes = controls.filter((control) => control.name === name && !control.matches(":disabled"));
    formData.delete(name);
    for (const control of namesakes) formData.append(name, sentValue(control));
  }
});

const messages: Record<string, string> = {
  number: "This is not a number.",
  time: "This time is incomplete.",
  "datetime-local": "This needs a date that exists and a time of day.",
};

const notes = new WeakMap<Element, HTMLElement>();

function unmark(input: Element): void {
  if (!notes.has(input)) return;
  notes.get(input)?.remove();
  notes.delete(input);
  input.removeAttribute("aria-invalid");
  input.removeAttribute("aria-errormessage");
}

function mark(input: HTMLInputElement): void {
  if (notes.get(input)?.isConnected) return;
  const note = document.createElement("p");
  note.id = `${input.id || input.name}-unfinished`;
  note.className = "error";
  note.role = "alert";
  note.textContent = messages[input.type] ?? "This date is incomplete or does not exist.";
  input.after(note);
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-errormessage", note.id);
  notes.set(input, note);
}

/** Marks a form's unfinished fields and returns the first. A form that saves itself has the server mark them. */
function markAll(form: HTMLFormElement | null): HTMLInputElement | undefined {
  if (!form || form.id === "panel") return undefined;
  const unfinished = [...form.elements].filter(isUnfinished).filter((input) => input.checkVisibility());
  unfinished.forEach(mark);
  return unfinished[0];
}

function refuseSubmit(event: SubmitEvent): void {
  const first = markAll(event.target as HTMLFormElement);
  if (!first) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  first.focus();
}

document.addEventListener("submit", refuseSubmit, true);

// A form without novalidate is stopped by the browser, whose own message would soon vanish.
document.addEventListener(
  "invalid",
  (event) => {
    if (!isUnfinished(event.target)) return;
    event.preventDefault();
    mark(event.target);
  },
  true,
);

document.addEventListener("htmx:config:request", (event) => {
  if (markAll(event.detail.ctx.sourceElement.closest("form"))) event.preventDefault();
});

/** The fields that were unfinished at their last input event. */
const announced = new WeakSet<Element>();

document.addEventListener(
  "input",
  ({ target }) => {
    if (isUnfinished(target)) {
      announced.add(target);
    } else {
      announced.delete(target as Element);
      unmark(target as Element);
    }
  },
  true,
);

// Between empty and unfinished the value stays "", so the browser sends no input event.
function announce(target: EventTarget | null): void {
  if (target instanceof HTMLInputElement && announced.has(target) !== isUnfinished(target)) {
    target.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

document.addEventListener("focusout", ({ target }) => announce(target));
document.addEventListener("keyup", ({ target, key }) => {
  if (key === "Enter" || !isUnfinished(target)) announce(target);
});

// A new value attribute would wipe the parts that were typed, so it waits in data-served.
htmx.registerExtension("unfinished", {
  htmx_before_morph_node(_: Element, { oldNode, newNode }: { oldNode: Node; newNode: HTMLInputElement }) {
    if (!isUnfinished(oldNode)) return;
    newNode.dataset.served = newNode.defaultValue;
    newNode.defaultValue = oldNode.defaultValue;
  },
});
