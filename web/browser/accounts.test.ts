import assert from "node:assert/strict";
import { admin, scenario } from "./harness";

scenario(
  "the set-up link makes the admin, who can sign out and in by keyboard",
  async ({ page, belfry, see, inspect }) => {
    await page.goto("/settings");
    await see("Belfry has no admin yet");
    await page.goto(belfry.setUpLink);
    await page.getByLabel("Email").fill(admin.email);
    await page.getByLabel("Password").fill("short");
    await page.keyboard.press("Enter");
    await see("at least 10 characters");
    await page.locator("[aria-invalid]:focus").waitFor();
    assert.equal(await page.getByLabel("Password").inputValue(), "short");
    await inspect("set-up");
    await page.getByLabel("Password").fill(admin.password);
    await page.keyboard.press("Enter");
    await see("Times in Asia/Tokyo");

    await page.getByRole("button", { name: "Account" }).click();
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL("/sign-in");
    await page.goto("/settings/account");
    await page.locator("[name=email]:focus").waitFor();
    await page.keyboard.type(admin.email);
    await page.keyboard.press("Tab");
    await page.keyboard.type(`${admin.password}\n`);
    await see("Current password");
    await see("Connect single sign-on");
    await inspect("account");
  },
  { signedIn: false, zone: "Asia/Tokyo", flags: ["--oidc-issuer=https://sso.example", "--oidc-client-id=belfry"] },
);

scenario("an admin invites an editor, who joins", async ({ page, see, inspect }) => {
  await page.goto("/settings/users");
  await see("Only admin");
  assert.equal(await page.getByRole("button", { name: `Actions for ${admin.email}` }).count(), 0);

  await page.getByRole("button", { name: "Invite" }).click();
  await page.getByLabel("Email").fill("editor@example.com");
  await page.keyboard.press("Enter");
  const link = await page.locator("#shown-secret").innerText();
  await inspect("invitation");
  await page.getByRole("button", { name: "Done" }).click();
  await see("Invited");
  await inspect("users");

  await page.goto(link);
  await page.getByLabel("Password").fill(admin.password);
  await page.getByRole("button", { name: "Create account" }).click();
  await page.waitForURL("/flows");
  await page.goto("/settings/users");
  await see("This needs the admin role, and yours is editor.");
  await inspect("forbidden");

  await page.context().clearCookies({ name: "belfry_session" });
  await page.request.post("/sign-in", { form: admin });
  await page.reload();
  await page.getByRole("button", { name: "Actions for editor@example.com" }).click();
  await inspect("user-menu");
  await page.getByRole("button", { name: "Reset password" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Reset password" }).click();
  const password = await page.locator("#shown-secret").innerText();
  const reply = await page.request.post("/sign-in", {
    form: { email: "editor@example.com", password },
    maxRedirects: 0,
  });
  assert.equal(reply.status(), 303);
});

scenario("a token is shown once, revoked, and audited", async ({ page, see, inspect }) => {
  await page.goto("/settings/tokens");
  await inspect("tokens-empty");
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByLabel("Name").fill("Deploy script");
  await page.getByRole("button", { name: "Create token" }).click();
  assert.match(await page.locator("#shown-secret").innerText(), /^belfry_\w{26}$/);
  await page.keyboard.press("Escape");
  await inspect("tokens");
  await page.getByRole("button", { name: "Revoke Deploy script" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await see("Token revoked");
  await see("No tokens yet");
  await page.getByRole("link", { name: "Audit log" }).click();
  await see("revoked token");
  await inspect("audit");
});

scenario("a secret is opened to editors, closed and replaced", async ({ page, belfry, see, inspect }) => {
  const confirm = (name: string) => page.getByRole("dialog").getByRole("button", { name }).click();
  await page.goto("/settings/secrets");
  await page.getByRole("button", { name: "New secret" }).click();
  await page.getByLabel("Name").fill("SHOP");
  await page.getByLabel("Value").fill("first");
  await page.getByLabel("Open to editors").check();
  await inspect("secret-form");
  await page.getByRole("button", { name: "Save secret" }).click();
  await see("Close to editors");

  const { token } = await belfry.api<{ token: string }>("POST", "/tokens", { name: "ci", role: "editor" });
  const document = { name: "Orders", steps: [{ id: "s", set: { key: "{{ $.secrets.SHOP }}" } }] };
  const headers = { Authorization: `Bearer ${token}` };
  const save = () => page.request.put("/api/v1/flows/orders", { headers, data: document });
  assert.ok((await save()).ok());
  assert.ok((await page.request.post("/api/v1/flows/orders/publish", { headers })).ok());

  await page.getByRole("button", { name: "Close to editors: SHOP" }).click();
  await confirm("Close to editors");
  await see("Only admins can use SHOP");
  assert.equal((await save()).status(), 403);
  await page.getByRole("button", { name: "Replace SHOP" }).click();
  await page.getByLabel("Value").fill("second");
  await page.getByRole("button", { name: "Save secret" }).click();
  await see("published it as an editor");
  await inspect("secret-withheld");
  await page.getByRole("button", { name: "Approve orders" }).click();
  await confirm("Approve");
  await see("Approved v1 of orders");
  assert.equal(await page.getByText("published it as an editor").count(), 0);
});
