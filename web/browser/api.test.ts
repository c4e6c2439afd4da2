import { scenario } from "./harness";

scenario("the API reference reads without anything from elsewhere", async ({ page, see, inspect }) => {
  await page.goto("/api");
  await page.getByText("Pause a flow or one trigger").click();
  await see("When the pause ends by itself.");
  await inspect("api-reference");
});
