function openArrivals(): void {
  for (const dialog of document.querySelectorAll<HTMLDialogElement>("dialog[data-show]")) {
    dialog.removeAttribute("data-show");
    if (!dialog.open) dialog.showModal();
  }
}

openArrivals();
document.addEventListener("htmx:after:swap", openArrivals);

// hx-confirm asks in Belfry's own dialog, whose button repeats the verb of the control that was used.
document.addEventListener("htmx:confirm", (event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  const dialog = document.getElementById("confirm") as HTMLDialogElement;
  const source = ctx.sourceElement as HTMLElement;
  (dialog.querySelector("p") as HTMLElement).textContent = source.getAttribute("hx-confirm");
  (dialog.querySelector("[value=yes]") as HTMLElement).textContent = source.dataset.verb ?? "Confirm";
  dialog.returnValue = "";
  dialog.addEventListener("close", () => (dialog.returnValue === "yes" ? issueRequest() : dropRequest()), {
    once: true,
  });
  dialog.showModal();
});

document.addEventListener("click", ({ target }) => {
  (target as Element).closest(".menu :is(a, button)")?.closest<HTMLElement>(".menu")?.hidePopover();
});
