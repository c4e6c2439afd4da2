// A curl command that is pasted into a request's URL fills in the whole form, so its token is not saved as part of an address.
import { operate } from "./autosave";

document.addEventListener("paste", (event) => {
  const button = document.querySelector<HTMLElement>("[data-curl-for]");
  const command = event.clipboardData?.getData("text") ?? "";
  const intoAddress = button && (event.target as HTMLInputElement).name === button.dataset.curlFor;
  if (!intoAddress || !/^[\s$]*curl(\.exe)?\s/i.test(command)) return;
  event.preventDefault();
  operate(() => {
    const operation = new URLSearchParams(button.dataset.op);
    operation.set("op", "curl");
    operation.set("command", command);
    return operation;
  });
});
