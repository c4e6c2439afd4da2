// Leaving a page asks first, if the fields inside its data-warn-unsaved element are no longer as they were served.
type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

function typed(): string {
  const fields = document.querySelectorAll<Field>(
    "[data-warn-unsaved] :is(input:not([type=hidden], [type=file], [role=combobox]), [data-picker] > input, textarea, select)",
  );
  return JSON.stringify([...fields].map((field) => [field.value, field.matches(":checked")]));
}

let saved = typed();

// A form that was taken is answered with a redirect.
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response?.headers.has("HX-Redirect")) saved = typed();
});

addEventListener("beforeunload", (event) => {
  if (typed() !== saved) event.preventDefault();
});
