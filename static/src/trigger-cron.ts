// Shows which field of a cron expression the caret is in, and that field's help.

function showField(box: Element) {
  const input = box.querySelector<HTMLInputElement>(".cron-box input");
  const mirror = box.querySelector(".cron-mirror");
  const help = box.querySelector("output");
  if (!input || !mirror || !help) return;

  const typing = input === document.activeElement;
  const caret = input.selectionStart ?? 0;
  const fields = [...input.value.matchAll(/\S+/g)];
  const passed = fields.filter((field) => field.index + field[0].length < caret).length;
  const labels = box.querySelectorAll<HTMLElement>("[data-help]");
  labels.forEach((label, i) => {
    label.toggleAttribute("data-active", typing && i === passed);
  });
  const text = (typing && labels[passed]?.dataset.help) || (help.dataset.idle ?? "");
  if (help.textContent !== text) help.textContent = text;

  const field = fields[passed];
  mirror.replaceChildren();
  if (typing && field && field.index <= caret) {
    const mark = document.createElement("mark");
    mark.textContent = field[0];
    mirror.append(input.value.slice(0, field.index), mark, input.value.slice(field.index + field[0].length));
    mirror.scrollLeft = input.scrollLeft;
  }
}

for (const event of ["selectionchange", "input", "focusin", "focusout", "draft:rendered"]) {
  document.addEventListener(event, () => document.querySelectorAll("[data-cron]").forEach(showField));
}
