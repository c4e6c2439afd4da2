import { readCookie, writeCookie } from "./cookies";

/** Shows a message. News fades; a failure stays until it is dismissed or removed by the caller. */
export function toast(message: string, kind: "news" | "failure" = "news"): HTMLElement {
  const shelf = document.getElementById("toasts") as HTMLElement;
  const template = document.getElementById("toast") as HTMLTemplateElement;
  const note = template.content.firstElementChild?.cloneNode(true) as HTMLElement;
  note.prepend(message);
  // Showing it afresh would have a screen reader repeat it at every failed poll.
  const shown = [...shelf.children].find((other) => other.textContent === note.textContent);
  if (shown) return shown as HTMLElement;
  note.querySelector("button")?.addEventListener("click", () => note.remove());
  if (kind === "failure") note.role = "alert";
  else setTimeout(() => note.remove(), 5000);
  shelf.append(note);
  return note;
}

// The server leaves news in a cookie, so that it outlives a redirect.
export function showNews(): void {
  const news = readCookie("belfry_toast");
  if (!news) return;
  writeCookie("belfry_toast", "", 0);
  toast(news);
}

showNews();
// Once the page is leaving, a late reply must not use up the news that is meant for the next one.
let leaving = false;
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  const headers = ctx.response?.headers;
  if (headers?.has("HX-Redirect") || headers?.has("HX-Refresh")) leaving = true;
  if (!leaving) showNews();
});
addEventListener("pageshow", () => {
  leaving = false;
});
