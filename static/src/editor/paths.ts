// Puts $. paths and functions into fields: by a click on a listed value, or from suggestions while typing.
import { toast } from "../base/toast";
import { root } from "./page";

type Field = HTMLInputElement | HTMLTextAreaElement;

const mostSuggestions = 8;
const typedPath = /\$(?:\.[\w.[\]"-]*)?$/;

const typedName = /(?<![\w.$#"'`\]])[a-zA-Z]\w+$/;

const list = document.getElementById("path-suggestions") as HTMLElement;
const listed = () => [...root.querySelectorAll<HTMLElement>("#values [data-path]")];
const functions = () => [...root.querySelectorAll<HTMLElement>("#values [data-function]")];
const insertable = "[data-path], [data-function]";
let field: Field | undefined;

const beforeCaret = (field: Field) => field.value.slice(0, field.selectionStart ?? 0);

function inExpression(field: Field): boolean {
  const before = beforeCaret(field);
  return field.dataset.paths === "expression" || before.lastIndexOf("{{") > before.lastIndexOf("}}");
}

/** The start of a path that ends at the caret. Outside {{ }}, a lone $ is only a dollar sign. */
function typed(field: Field): string {
  const path = beforeCaret(field).match(typedPath)?.[0] ?? "";
  return path === "$" && !inExpression(field) ? "" : path;
}

/** The start of a function's name that ends at the caret, within an expression and outside its quotes. */
function typedFunction(field: Field): string {
  const expression = beforeCaret(field).split("{{").pop() ?? "";
  const inQuotes = /["'`]/.test(expression.replace(/"[^"]*"|'[^']*'|`[^`]*`/g, ""));
  return inExpression(field) && !inQuotes && !typed(field) ? (expression.match(typedName)?.[0] ?? "") : "";
}

/** Puts in the path or the call that an element stands for. The caret is left within a call's brackets. */
function insert(field: Field, { dataset }: HTMLElement): void {
  const path = dataset.path ?? `${dataset.function}()`;
  const begun = typedFunction(field);
  const replaced = dataset.function?.toLowerCase().startsWith(begun.toLowerCase()) ? begun : "";
  const start = (field.selectionStart ?? 0) - (dataset.path ? typed(field) : replaced).length;
  const end = field.selectionEnd ?? 0;
  const closed = field.dataset.paths === "expression" || /^[^{]*\}\}/.test(field.value.slice(end));
  const text = inExpression(field) ? (closed ? path : `${path} }}`) : `{{ ${path} }}`;
  field.focus();
  field.setSelectionRange(start, end);
  // Unlike setRangeText, this keeps the field's own undo.
  document.execCommand("insertText", false, text);
  if (dataset.function) field.setSelectionRange(start + text.indexOf(")"), start + text.indexOf(")"));
  close();
}

function close(): void {
  list.hidePopover();
  field?.removeAttribute("aria-activedescendant");
  field?.removeAttribute("aria-controls");
}

function highlight(option: Element | null): void {
  if (!option) return;
  for (const each of list.children) each.ariaSelected = String(each === option);
  field?.setAttribute("aria-controls", list.id);
  field?.setAttribute("aria-activedescendant", option.id);
}

const highlighted = () =>
  list.matches(":popover-open") ? list.querySelector<HTMLElement>("[aria-selected=true]") : null;

/** The values that fit what is typed: first those that begin with it, then those that have it further in. */
function matching(start: string): HTMLElement[] {
  const pathOf = (value: HTMLElement) => (value.dataset.path ?? "").toLowerCase();
  const others = listed().filter((value) => pathOf(value) !== start);
  const beginning = others.filter((value) => pathOf(value).startsWith(start));
  // Enter after a whole path must not swap it for one that only resembles it.
  if (listed().some((value) => pathOf(value) === start)) return beginning;
  const within = others.filter((value) => !beginning.includes(value) && pathOf(value).includes(start.slice(2)));
  return [...beginning, ...within];
}

function suggest(field: Field): void {
  const start = typed(field).toLowerCase();
  const name = typedFunction(field).toLowerCase();
  const named = (value: HTMLElement) => name !== "" && value.dataset.function?.toLowerCase().startsWith(name);
  const matches = start ? matching(start) : functions().filter(named);
  if (matches.length === 0) {
    close();
    return;
  }
  const options = matches.slice(0, mostSuggestions).map((value, i) => {
    const option = Object.assign(document.createElement("div"), { id: `path-${i}`, role: "option", className: "path" });
    Object.assign(option.dataset, value.dataset);
    option.append(...value.cloneNode(true).childNodes);
    return option;
  });
  list.replaceChildren(...options);
  list.showPopover();
  const { left, top, bottom } = field.getBoundingClientRect();
  const fitsBelow = bottom + list.offsetHeight + 4 < innerHeight;
  list.style.left = `${Math.max(0, Math.min(left, innerWidth - list.offsetWidth - 8))}px`;
  list.style.top = `${fitsBelow ? bottom + 4 : Math.max(0, top - list.offsetHeight - 4)}px`;
  highlight(options[0]);
}

function onKey(event: KeyboardEvent): void {
  const option = highlighted();
  if (!option || !field) return;
  if (event.key === "ArrowDown") highlight(option.nextElementSibling ?? list.firstElementChild);
  else if (event.key === "ArrowUp") highlight(option.previousElementSibling ?? list.lastElementChild);
  else if (event.key === "Enter") insert(field, option);
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
}

function filter(): void {
  const words = (document.getElementById("values-filter") as HTMLInputElement).value.trim().toLowerCase();
  for (const value of [...listed(), ...functions()]) value.hidden = !value.textContent.toLowerCase().includes(words);
  (document.getElementById("functions") as HTMLDetailsElement).open = words !== "";
}

if (root) {
  root.addEventListener("focusin", ({ target }) => {
    if ((target as Element).matches("[data-paths]")) field = target as Field;
  });
  root.addEventListener("focusout", close);
  root.addEventListener("keydown", onKey);
  root.addEventListener("input", ({ target }) => {
    if (field && target === field) suggest(field);
    else if ((target as Element).id === "values-filter") filter();
  });
  document.addEventListener("draft:rendered", () => highlight(highlighted()));
  // The field keeps its focus and caret while a value is pressed.
  root.addEventListener(
    "mousedown",
    (event) => (event.target as Element).closest(insertable) && event.preventDefault(),
  );
  root.addEventListener("click", ({ target }) => {
    const value = (target as Element).closest<HTMLElement>(insertable);
    if (value && field?.isConnected) insert(field, value);
    else if (value) toast("Put the cursor in a field first, then pick the value to insert.");
  });
}
