import assert from "node:assert/strict";
import { scenario } from "./harness";

scenario("a fetched token shows nowhere, also after a restart", async ({ page, belfry, receiver, see, inspect }) => {
  const token = "fetched-t0ken";
  const fetched = "{{ $.steps.login.body.access_token }}";
  receiver.reply = { access_token: token, token_type: "Bearer" };
  await belfry.api("PUT", "/flows/sync", {
    name: "Sync",
    steps: [
      { id: "login", http: { url: `${receiver.url}/login` }, next: ["nap"] },
      { id: "nap", wait: { for: "2s" }, next: ["quiet"] },
      { id: "quiet", sensitive: true, http: { url: `${receiver.url}/${fetched}` }, next: ["print"] },
      {
        id: "print",
        command: { run: '#!/bin/bash\nprintf "\\e[31mrefused\\e[0m $T"; exit 1', env: { T: fetched } },
      },
    ],
  });
  await belfry.api("POST", "/flows/sync/publish");
  const { id } = await belfry.api<{ id: number }>("POST", "/flows/sync/run");
  await receiver.received(1);
  await belfry.stop();
  await belfry.start();
  await receiver.received(2);
  assert.equal(receiver.requests[1]?.url, `/${token}`);

  await page.goto(`/runs/${id}`);
  await see("print: exit code 1 (refused ***)");
  await page.locator("summary", { hasText: "quiet" }).click();
  await see("not shown, as the step is sensitive");
  await inspect("run-credentials");
  assert.ok(!(await page.content()).includes(token));
  assert.ok(!JSON.stringify(await belfry.api("GET", `/runs/${id}`)).includes(token));

  await page.goto("/flows/sync?node=step:print");
  await see("$.steps.login.body.access_token");
  await inspect("command-form");
  assert.ok(!(await page.content()).includes(token));
});
