// Keeps the preview steady under the pointer, and an answer in sight.

// Skipping a run lengthens the list above the month, which would move another day under the mouse.
document.addEventListener("pointerover", ({ target, pointerType }) => {
  const list = document.getElementById("t-next");
  const { style } = document.documentElement;
  if (list && pointerType === "mouse" && (target as Element).closest("#t-month")) {
    style.setProperty("--next-runs-height", `${list.getBoundingClientRect().height}px`);
  } else {
    style.removeProperty("--next-runs-height");
  }
});

const chosenDay = () => document.querySelector(".fire-day[data-chosen]")?.id;
let listedDay = chosenDay();

document.addEventListener("draft:rendered", () => {
  if (chosenDay() !== listedDay) document.getElementById("t-day-times")?.scrollIntoView({ block: "nearest" });
  listedDay = chosenDay();
  if (document.activeElement?.matches('[name="view.ask"]')) {
    document.getElementById("t-answer")?.parentElement?.scrollIntoView({ block: "nearest" });
  }
});
