// Drives Chromium for the tests: each line of input is [action, ...arguments],
// and is answered with a line of {error, text}, the text being the whole page's.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const page = await browser.newPage({ locale: "en-US", viewport: { width: 1200, height: 900 } });
page.setDefaultTimeout(20_000);
const showing = (text) => page.getByText(text).filter({ visible: true }).last();

const actions = {
  open: (url) => page.goto(url),
  see: (text) => showing(text).waitFor(),
  click: (text) => showing(text).click(),
  button: (name) => page.getByRole("button", { name }).last().click(),
  hover: (text) => showing(text).hover(),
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
  screenshot: (path) => page.screenshot({ path }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...args] = JSON.parse(line);
  const error = await actions[action](...args).then(() => "", String);
  console.log(JSON.stringify({ error, text: await page.locator("body").innerText() }));
}
await browser.close();
