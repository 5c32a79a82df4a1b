// Drives Chromium for the tests: each line of input is [action, ...arguments], and is
// answered with a line of {error, text}: the action's own text, or else the whole page's.
import { createInterface } from "node:readline";
import axe from "axe-core";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
});
const context = await browser.newContext({ locale: "en-US", viewport: { width: 1200, height: 900 }, permissions: ["clipboard-read", "clipboard-write"] });
context.setDefaultTimeout(20_000);
const complaints = [];
context.on("weberror", (error) => complaints.push(String(error.error())));
context.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
context.on("dialog", (dialog) => dialog.accept());

let page = await context.newPage();
let scope = page; // or its frame
const showing = (text) => scope.getByText(text).filter({ visible: true }).last();
const labelled = (label) => scope.getByLabel(label, { exact: true }).filter({ visible: true }).first();

const actions = {
  open: (url) => page.goto(url),
  async tab(index) {
    scope = page = context.pages()[index] ?? (await context.newPage());
    await page.bringToFront();
  },
  async popup(name) {
    [page] = await Promise.all([context.waitForEvent("page"), scope.getByRole("link", { name }).click()]);
    scope = page;
  },
  frame: async () => (scope = page.locator("iframe").filter({ visible: true }).last().contentFrame()),
  see: (text) => showing(text).waitFor(),
  miss: (text) => showing(text).waitFor({ state: "detached" }),
  click: (text) => showing(text).click(),
  button: (name) => scope.getByRole("button", { name }).last().click(),
  enter: (name) => scope.getByRole("button", { name }).last().press("Enter"),
  link: (name) => scope.getByRole("link", { name }).first().click(),
  role: (role, name) => scope.getByRole(role, { name, exact: true }).last().click(),
  origin: async () => new URL(page.url()).origin,
  hover: (text) => showing(text).hover(),
  press: (key) => page.keyboard.press(key),
  fill: (label, text) => labelled(label).fill(text),
  choose: (label, value) => labelled(label).selectOption(value),
  flip: (label) => labelled(label).click(),
  value: (label) => labelled(label).inputValue(),
  focused: () => page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.labels?.[0]?.innerText ?? document.activeElement.innerText"),
  clipboard: () => page.evaluate("navigator.clipboard.readText()"),
  async send(text) {
    await page.getByRole("textbox").last().fill(text);
    await page.keyboard.press("Enter");
  },
  // The next selection names this model, as a row that has gone stale would.
  stale: (model) =>
    page.route("**/session.selectModel", (route) => {
      const request = route.request().postDataJSON();
      return route.continue({ postData: { ...request, payload: { ...request.payload, model } } });
    }, { times: 1 }),
  async display(width, colorScheme) {
    await page.setViewportSize({ width: Number(width), height: 900 });
    await page.emulateMedia({ colorScheme });
  },
  // Fails on what axe finds, on scrolling sideways, and on any error of a script or breach of policy so far.
  async audit() {
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run()");
    const faults = complaints.splice(0).concat(violations.flatMap((v) => v.nodes.slice(0, 3).map((node) => `${v.id}: ${node.html} ${node.failureSummary}`)));
    if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push("the page scrolls sideways");
    if (faults.length > 0) throw new Error(faults.join("\n"));
  },
  screenshot: (path) => page.screenshot({ path }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...args] = JSON.parse(line);
  const { error = "", result } = await actions[action](...args).then((result) => ({ result }), (error) => ({ error: String(error) }));
  const text = typeof result === "string" ? result : await scope.locator("body").innerText().catch(String);
  console.log(JSON.stringify({ error, text }));
}
await browser.close();
