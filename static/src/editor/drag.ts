// With a mouse, a step can be dragged onto any +, and the background dragged to pan.
import { operate } from "./autosave";
import { centre } from "./canvas";
import { root } from "./page";

const slack = 6;
const reach = 90;
const scrollZone = 48;

/** Follows the pointer until it is released or Escape is pressed. A press that barely moves stays a click. */
function follow(start: PointerEvent, move: (event: PointerEvent) => void, end?: (dropped: boolean) => void): void {
  const listening = new AbortController();
  const { signal } = listening;
  let moved = false;
  const finish = (dropped: boolean) => {
    listening.abort();
    if (!moved) return;
    const swallow = (click: Event) => {
      click.preventDefault();
      click.stopPropagation();
    };
    addEventListener("click", swallow, { capture: true, signal: AbortSignal.timeout(0) });
    end?.(dropped);
  };
  const onMove = (event: PointerEvent) => {
    moved ||= Math.hypot(event.x - start.x, event.y - start.y) > slack;
    if (moved) move(event);
  };
  addEventListener("pointermove", onMove, { signal });
  addEventListener("pointerup", () => finish(true), { signal });
  addEventListener("pointercancel", () => finish(false), { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && finish(false), { signal });
}

function dragStep(start: PointerEvent, step: HTMLElement, view: Element): void {
  const ghost = document.createElement("div");
  ghost.className = "node node-ghost";
  ghost.append(...step.cloneNode(true).childNodes);
  let target: HTMLElement | undefined;
  const move = ({ x, y }: PointerEvent) => {
    root.append(ghost);
    ghost.style.translate = `${x + 12}px ${y + 12}px`;
    const { top, bottom } = view.getBoundingClientRect();
    view.scrollBy(0, y < top + scrollZone ? -16 : y > bottom - scrollZone ? 16 : 0);
    const distance = (plus: Element) => Math.hypot(centre(plus)[0] - x, centre(plus)[1] - y);
    target?.classList.remove("plus-target");
    target = [...view.querySelectorAll<HTMLElement>("button.plus")]
      .filter((plus) => distance(plus) < reach)
      .sort((a, b) => distance(a) - distance(b))[0];
    target?.classList.add("plus-target");
  };
  follow(start, move, (dropped) => {
    ghost.remove();
    target?.classList.remove("plus-target");
    if (!dropped || !target) return;
    const operation = new URLSearchParams(target.dataset.op);
    operation.set("op", "move");
    operation.set("node", step.dataset.movable as string);
    operate(() => operation);
  });
}

root?.addEventListener("pointerdown", (event) => {
  const pressed = event.target as Element;
  const view = pressed.closest(".canvas-view");
  if (!view || event.button !== 0 || event.pointerType === "touch") return;
  const step = pressed.closest<HTMLElement>("[data-movable]");
  if (step) dragStep(event, step, view);
  else if (!pressed.closest("a, button") && (pressed !== view || event.offsetX < view.clientWidth)) {
    const { scrollLeft, scrollTop } = view;
    follow(event, ({ x, y }) => view.scrollTo(scrollLeft + event.x - x, scrollTop + event.y - y));
  }
});
