// Undo and redo keep whole documents, so that any replica can put one back.

export interface Snapshot {
  document: string;
  node: string;
}

const depth = 100;
const typingPause = 2000;

export const stacks = { undo: [] as Snapshot[], redo: [] as Snapshot[] };
let last = { field: "", at: 0 };

/** Records the state before a change. A spell of typing in one field is one change. */
export function remember(before: Snapshot, field: string): void {
  const continues = field !== "" && field === last.field && performance.now() - last.at < typingPause;
  if (!continues) stacks.undo = [...stacks.undo, before].slice(-depth);
  stacks.redo = [];
  last = { field, at: performance.now() };
}

/** Records that the top of one stack has been put back in place of current. */
export function travelled(direction: keyof typeof stacks, current: Snapshot): void {
  stacks[direction].pop();
  stacks[direction === "undo" ? "redo" : "undo"].push(current);
  last.field = "";
}

/** Someone else has saved: going back now would undo their work too. */
export function forget(): void {
  stacks.undo = [];
  stacks.redo = [];
  last.field = "";
}
