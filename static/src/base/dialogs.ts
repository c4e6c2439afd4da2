function openArrivals(): void {
  for (const dialog of document.querySelectorAll<HTMLDialogElement>("dialog[data-show]")) {
    dialog.removeAttribute("data-show");
    if (!dialog.open) dialog.showModal();
  }
}

openArrivals();
document.addEventListener("htmx:after:swap", openArrivals);

/** Asks for confirmation, with verb on the button that gives it. */
export function ask(message: string, verb: string): Promise<boolean> {
  const dialog = document.getElementById("confirm") as HTMLDialogElement;
  (dialog.querySelector("p") as HTMLElement).textContent = message;
  (dialog.querySelector("[value=yes]") as HTMLElement).textContent = verb;
  // Beside "Cancel the run", a button named "Cancel" could mean either.
  const dismiss = dialog.querySelector(".dialog-actions [command=close]") as HTMLElement;
  dismiss.textContent = /^cancel\b/i.test(verb) ? "Let it run" : "Cancel";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

document.addEventListener("htmx:confirm", async (event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  const source = ctx.sourceElement as HTMLElement;
  if (await ask(source.getAttribute("hx-confirm") ?? "", source.dataset.verb ?? "Confirm")) issueRequest();
  else dropRequest();
});

document.addEventListener("click", ({ target }) => {
  (target as Element).closest(".menu :is(a, button)")?.closest<HTMLElement>(".menu")?.hidePopover();
});
