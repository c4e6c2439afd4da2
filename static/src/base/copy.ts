import { toast } from "./toast";

document.addEventListener("click", async ({ target }) => {
  const id = (target as Element).closest<HTMLElement>("[data-copy]")?.dataset.copy;
  const source = id && document.getElementById(id);
  if (!source) return;
  getSelection()?.selectAllChildren(source);
  // Browsers keep the clipboard from pages served over plain HTTP.
  if (!isSecureContext) return void toast("Selected. Press Ctrl+C or ⌘C to copy.");
  await navigator.clipboard.writeText(source.textContent);
  toast("Copied");
});
