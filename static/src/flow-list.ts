// The flows list gains, loses and reorders rows, but never under a selection or a click.
import type { HtmxRequestCtx } from "htmx.org";

/** A pointer that has rested this long is not about to click. */
const restMs = 10_000;
let lastPointedAt = Number.NEGATIVE_INFINITY;

for (const type of ["pointermove", "pointerdown", "pointerover"]) {
  document.addEventListener(type, ({ target }) => {
    const onList = target instanceof Element && target.closest("[data-flows]") !== null;
    if (!onList) lastPointedAt = Number.NEGATIVE_INFINITY;
    // Rows that move under a resting pointer raise pointerover too.
    else if (type !== "pointerover") lastPointedAt = performance.now();
  });
}

function inUse(list: HTMLElement): boolean {
  return performance.now() - lastPointedAt < restMs || list.querySelector(":checked, :focus-visible") !== null;
}

function polledList({ sourceElement, sourceEvent }: HtmxRequestCtx): HTMLElement | undefined {
  if (sourceEvent?.type === "every" && sourceElement instanceof HTMLElement && sourceElement.dataset.flows) {
    return sourceElement;
  }
  return undefined;
}

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  const list = polledList(ctx);
  if (list && inUse(list)) ctx.request.action += `&shown=${list.dataset.flows}`;
});

// The list may have come into use while the answer was on its way.
document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  const list = polledList(ctx);
  if (list && inUse(list) && !ctx.request.action.includes("&shown=")) event.preventDefault();
});
