// Enter in a field with data-enter presses the button of that id, not the form's first.
document.addEventListener("keydown", (event) => {
  const button = (event.target as HTMLElement).dataset?.enter;
  if (event.key !== "Enter" || !button) return;
  event.preventDefault();
  document.getElementById(button)?.click();
});
