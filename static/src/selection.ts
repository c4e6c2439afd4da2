// Selecting flows in the list.
function showSelection(changed?: EventTarget | null): void {
  const all = document.querySelector<HTMLInputElement>("[data-select-all]");
  const count = all?.form?.querySelector("[data-selected-count]");
  if (!all?.form || !count) return;
  const boxes = [...all.form.querySelectorAll<HTMLInputElement>('[name="flow"]')];
  if (changed === all) for (const box of boxes) box.checked = all.checked;
  const selected = boxes.filter((box) => box.checked).length;
  all.checked = selected > 0 && selected === boxes.length;
  all.indeterminate = selected > 0 && !all.checked;
  count.textContent = `${selected} selected`;
}

document.addEventListener("change", ({ target }) => showSelection(target));
// A refresh may have added or removed rows.
document.addEventListener("htmx:after:swap", () => showSelection());
