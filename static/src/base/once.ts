// One click acts once. The server does nothing for a request that it has seen with the same key, and the
// key changes only when an answer has arrived. So asking again after a lost reply is safe.

const doubleTapTime = 400;
const doubleTapReach = 30;
/** After this long without an answer, asking again is taken to be meant. */
const patience = 120_000;

/** Controls that people press in quick succession on purpose. */
export const repeatable = "[data-history], [data-zoom], [data-op^='op=move-'], [value^='month:'], [hx-get]";

let key = "";
let lastUsed = 0;

/** The headers of a request that acts. */
export function keyHeader(): Record<string, string> {
  // randomUUID is missing on plain HTTP.
  if (!key || Date.now() - lastUsed > patience) key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  lastUsed = Date.now();
  return { "Idempotency-Key": key };
}

/** A proxy's error does not say what became of the request, and after a redirect the old page can still be clicked. */
export function answered({ status, headers }: Pick<Response, "status" | "headers">): void {
  if (status < 500 && !headers.has("HX-Redirect") && !headers.has("HX-Refresh")) key = "";
}

addEventListener("pageshow", () => {
  key = "";
});

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  const pressed = ctx.sourceEvent?.type === "click" || ctx.sourceEvent?.type === "submit";
  if (pressed && ctx.request.method === "POST") Object.assign(ctx.request.headers, keyHeader());
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response && "Idempotency-Key" in ctx.request.headers) answered(ctx.response);
});

// Not every browser counts taps as it does clicks.
let lastTap: PointerEvent | undefined;
let secondTap = false;

addEventListener("pointerdown", (event) => {
  secondTap =
    lastTap !== undefined &&
    event.timeStamp - lastTap.timeStamp < doubleTapTime &&
    Math.hypot(event.x - lastTap.x, event.y - lastTap.y) < doubleTapReach;
  lastTap = event.pointerType === "touch" ? event : undefined;
});

function ignore(event: Event): void {
  const control = (event.target as Element).closest("button, [data-op]");
  if (!control || control.matches(repeatable)) return;
  event.preventDefault();
  event.stopPropagation();
}

// The first click's reply may have put another button under the pointer, and to the server that is a new request.
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 || (event.detail === 1 && secondTap)) ignore(event);
}

addEventListener("mousedown", ignoreSecondClick, true);
addEventListener("click", ignoreSecondClick, true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
