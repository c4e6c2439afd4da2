// The server renders every time, so it is told the browser's zone.
import { readCookie, writeCookie } from "./cookies";

export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const cookie = "belfry_browser_zone";
const known = readCookie(cookie);
writeCookie(cookie, browserZone, 365 * 24 * 60 * 60);
// Reading it back stops a browser that refuses cookies from reloading for ever.
if (known !== readCookie(cookie) && document.querySelector("[data-viewer-zone]")) location.reload();
