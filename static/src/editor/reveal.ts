// In a narrow window the panel lies below the canvas, where a newly opened form would be out of sight.
import { panel, root } from "./page";

export function revealPanel(): void {
  const canvas = document.getElementById("canvas")?.getBoundingClientRect();
  const form = panel();
  if (canvas && form && form.getBoundingClientRect().top >= canvas.bottom - 1) form.scrollIntoView({ block: "start" });
}

if (root && new URLSearchParams(location.search).has("node")) requestAnimationFrame(revealPanel);
