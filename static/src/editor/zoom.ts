// The drawing shrinks to fit the canvas for as long as it stays readable, until someone zooms.
import { root } from "./page";

const readable = 0.75;
const limits = [0.25, 1.5];

let chosen = 0;
let zoom = 1;

function apply(): void {
  const view = root.querySelector(".canvas-view");
  const width = view?.querySelector("svg")?.viewBox.baseVal.width;
  if (!view || !width) return;
  zoom = chosen || Math.max(readable, Math.min(1, view.clientWidth / width));
  root.style.setProperty("--drawing-width", `${Math.floor(width * zoom)}px`);
}

function scale(factor: number): void {
  chosen = Math.max(limits[0], Math.min(limits[1], zoom * factor));
  apply();
}

if (root) {
  apply();
  addEventListener("resize", apply);
  document.addEventListener("draft:rendered", apply);
  root.addEventListener("click", ({ target }) => {
    const factor = (target as Element).closest<HTMLElement>("[data-zoom]")?.dataset.zoom;
    if (factor) scale(Number(factor));
  });
  const pinch = (event: WheelEvent) => {
    if (!event.ctrlKey || !(event.target as Element).closest(".canvas-view")) return;
    event.preventDefault();
    scale(Math.exp(-event.deltaY / 400));
  };
  root.addEventListener("wheel", pinch, { passive: false });
}
