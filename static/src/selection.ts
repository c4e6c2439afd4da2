// Selecting flows in the list.
document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const all = target.form?.querySelector<HTMLInputElement>("[data-select-all]");
  const count = target.form?.querySelector("[data-selected-count]");
  if (!target.form || !all || !count) return;
  const boxes = [...target.form.querySelectorAll<HTMLInputElement>('[name="flow"]')];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  const selected = boxes.filter((box) => box.checked).length;
  all.checked = selected === boxes.length;
  all.indeterminate = selected > 0 && !all.checked;
  count.textContent = `${selected} selected`;
});
