// Puts the server's rendering of the flow page in place without disturbing whoever is typing.
import htmx from "htmx.org";
import { sentValue } from "../base/unfinished";

export type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** The flow page's outer element, which no reply replaces. It is null on other pages. */
export const root = document.getElementById("flow") as HTMLElement;

const frame = () => document.getElementById("flow-page") as HTMLElement;

/** What the server last said of the page: see FlowState. */
export const state = () => frame().dataset;

export const panel = () => document.getElementById("panel") as HTMLFormElement | null;

export const isTextField = (target: unknown): target is HTMLInputElement | HTMLTextAreaElement =>
  target instanceof HTMLTextAreaElement || (target instanceof HTMLInputElement && !isToggle(target));

const isToggle = (control: Control): control is HTMLInputElement =>
  control.type === "checkbox" || control.type === "radio";

export function fieldsOf(form: HTMLFormElement | null, submitter?: HTMLElement | null): URLSearchParams {
  return new URLSearchParams(form ? ([...new FormData(form, submitter)] as string[][]) : []);
}

function served(control: Control): string | boolean {
  if (isToggle(control)) return control.defaultChecked;
  if (!(control instanceof HTMLSelectElement)) return control.dataset.served ?? control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value ?? "";
}

const shown = (control: Control) => (isToggle(control) ? control.checked : sentValue(control));

function show(control: Control, value: string | boolean): void {
  if (shown(control) === value) return;
  if (isToggle(control)) control.checked = value as boolean;
  else control.value = value as string;
}

/** Returns a way to keep the focus nearby, should the element that has it be removed. */
function holdFocus(): () => void {
  const focused = document.activeElement;
  const around: Element[] = [];
  for (let at = focused?.parentElement; at && root.contains(at); at = at.parentElement) around.push(at);
  return () => {
    if (focused?.isConnected || document.activeElement !== document.body) return;
    const nearest = around.map((at) => at.isConnected && at.querySelector<HTMLElement>("a, button:not([hidden])"));
    (nearest.find(Boolean) || undefined)?.focus({ preventScroll: true });
  };
}

/** Morphs the page after prepare. Its controls take the server's values, except those for which keep is true by then. */
export async function render(html: string, keep: (control: Control) => boolean, prepare?: () => void): Promise<void> {
  const controls = () => [...(panel()?.querySelectorAll<Control>("input[name], textarea[name], select[name]") ?? [])];
  const restoreFocus = holdFocus();
  prepare?.();
  const before = controls().map((control) => ({ control, value: shown(control) }));
  const shownURL = state().url;
  // The morph is over by the time swap returns, so no keystroke can fall between these steps.
  const settled = htmx.swap({ text: html, target: frame(), swap: "outerMorph", sourceElement: root });
  const kept = before.filter(({ control }) => keep(control));
  for (const control of controls()) {
    const isKept = kept.some((each) => each.control === control);
    if (!isKept && !control.closest("[hx-morph-skip]")) show(control, served(control));
  }
  for (const { control, value } of kept) show((document.getElementById(control.id) as Control) ?? control, value);
  await settled;
  restoreFocus();

  const { url, title } = state();
  // A tab may keep filters of its own in the address.
  if (url !== shownURL) history.replaceState(history.state, "", url);
  document.title = `${title} · Belfry`;
  document.dispatchEvent(new Event("draft:rendered"));
}
