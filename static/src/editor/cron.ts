// A cron expression has two editors: its text, and the builder whose changes the server writes into that text.
// Where both are used within one round trip, the builder's change is saved first and joined to the typing.
import { type Control, panel } from "./page";

const suffix = ".expr";

/** Whether control is an expression whose builder has changed too. The server would heed only the text. */
export function overtakesBuilder({ name }: Control, changed: Control[]): boolean {
  const builder = `${name.slice(0, -suffix.length)}.build.`;
  return name.endsWith(suffix) && changed.some((other) => other.name.startsWith(builder));
}

const pieces = (text: string) => text.split(/(\s+)/);

/** Puts what the server made of the posted expression into each field that has not been typed in since. */
function join(posted: string[], served: string[], typed: string[]): string[] {
  if (served.length !== posted.length) return typed;
  // While a field is half-typed there may be more or fewer, and those after it are counted from the end.
  const firstTyped = typed.findIndex((piece, i) => piece !== posted[i]);
  return typed.map((piece, i) => {
    const at = firstTyped < 0 || i < firstTyped ? i : i + posted.length - typed.length;
    return (at === i || at >= firstTyped) && piece === posted[at] ? served[at] : piece;
  });
}

/** Call it before showing the reply to fields, and its result afterwards with the controls that were typed in since. */
export function followBuilder(fields: URLSearchParams): (touched: Set<Control>) => void {
  const inputs = [...(panel()?.querySelectorAll<HTMLInputElement>(`input[name$="${suffix}"]`) ?? [])];
  const posted = inputs.map((input) => ({ input, text: fields.get(input.name) ?? "" }));
  return (touched) => {
    for (const { input, text } of posted.filter((each) => touched.has(each.input))) {
      const typed = pieces(input.value);
      let start = 0;
      for (const [i, piece] of join(pieces(text), pieces(input.defaultValue), typed).entries()) {
        // Unlike setting the value, this leaves the caret with its field.
        if (piece !== typed[i]) input.setRangeText(piece, start, start + typed[i].length);
        start += piece.length;
      }
    }
  };
}
