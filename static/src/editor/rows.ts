// Rows are known by their position. When a button removes, copies or raises one, the others are given their new
// ids before the reply is shown, so that what was typed meanwhile stays with its row.
import { panel } from "./page";

const positions: Record<string, (row: number, pressed: number) => number | undefined> = {
  remove: (row, pressed) => (row === pressed ? undefined : row - Number(row > pressed)),
  copy: (row, pressed) => row + Number(row > pressed),
  raise: (row, pressed) => (row === pressed ? row - 1 : row + Number(row === pressed - 1)),
};

/** Applies an action such as "remove-rule:2" to the elements whose ids are prefix and a position. */
export function renumber(prefix: string, action: string): void {
  const position = positions[action.split("-")[0]];
  const pressed = Number(action.split(":")[1]);
  for (const element of panel()?.querySelectorAll(`[id^="${prefix}"]`) ?? []) {
    const [, row, rest] = element.id.slice(prefix.length).match(/^(\d+)(.*)/) ?? [];
    if (row === undefined) continue;
    const moved = position(Number(row), pressed);
    if (moved === undefined) element.remove();
    else element.id = `${prefix}${moved}${rest}`;
  }
}
