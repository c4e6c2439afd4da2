// The canvas from the keyboard, and keeping its selection in sight.
import { activate } from "./commands";
import { panel, root, state } from "./page";

const directions: Record<string, [number, number]> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

const selected = () => root.querySelector<HTMLElement>(".node[aria-current]");

export function centre(element: Element): [number, number] {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/** The nearest node or + in a direction, with straight ahead counting as nearer. */
function neighbour(from: Element, [dx, dy]: [number, number]): HTMLElement | undefined {
  const [x, y] = centre(from);
  return [...root.querySelectorAll<HTMLElement>("a.node, button.plus")]
    .map((element) => {
      const [toX, toY] = centre(element);
      const ahead = (toX - x) * dx + (toY - y) * dy;
      return { element, ahead, cost: ahead + Math.abs((toX - x) * dy + (toY - y) * dx) * (dx ? 8 : 0.4) };
    })
    .filter(({ ahead }) => ahead > 4)
    .sort((a, b) => a.cost - b.cost)[0]?.element;
}

function toolFor(event: KeyboardEvent): string {
  if (event.key === "Delete" || event.key === "Backspace") return "delete";
  if (event.altKey) return { ArrowUp: "move-up", ArrowDown: "move-down" }[event.key] ?? "";
  return (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "d" ? "duplicate" : "";
}

async function onKey(event: KeyboardEvent): Promise<void> {
  const item = (event.target as Element).closest<HTMLElement>("a.node, button.plus");
  if (!item) return;
  const tool = item.matches(".node") && toolFor(event);
  if (tool) {
    event.preventDefault();
    if (event.repeat && !event.altKey) return;
    if (item !== selected()) await activate(item);
    const button = document.getElementById(`tool-${tool}`);
    if (button && item === selected()) await activate(button);
    selected()?.focus();
  } else if (event.key in directions && !event.altKey) {
    event.preventDefault();
    neighbour(item, directions[event.key])?.focus();
  } else if (event.key === "Enter" && item === selected()) {
    event.preventDefault();
    panel()?.querySelector<HTMLElement>("input:enabled:not([type=hidden]), select:enabled, summary")?.focus();
  }
}

if (root) {
  root.addEventListener("keydown", onKey);
  const reveal = () => selected()?.scrollIntoView({ block: "nearest", inline: "center" });
  let { node } = state();
  requestAnimationFrame(reveal);
  document.addEventListener("draft:rendered", () => {
    if (node === state().node) return;
    node = state().node;
    if (panel()?.contains(document.activeElement) && !document.activeElement?.matches("[autofocus]")) return;
    panel()?.scrollTo(0, 0);
    selected()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
