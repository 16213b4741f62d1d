// The main journeys through the dashboard, in real Chromium. tests/e2e/dashboard/browser.rs sets the scene and runs this.
// Each journey starts where the one before left the repository.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { after, before, test } = require("node:test");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

const { DASHBOARD, SCREENSHOTS } = process.env;
const PATIENCE = 180_000;
const DESK = { width: 1280, height: 900 };
const PHONE = { width: 360, height: 740 };

let browser, page;
const complaints = [];
/** One address of each kind of page that the journeys have met. */
const visited = new Map();

before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, timeout: PATIENCE });
  page = await browser.newPage({ viewport: DESK });
  page.setDefaultTimeout(PATIENCE);
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && complaints.push(message.text()));
  page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && complaints.push(request.url()));
});
after(() => browser.close());

const link = (name) => page.getByRole("link", { name }).first();
const button = (name) => page.getByRole("button", { name, exact: true });
const text = (selector) => page.locator(selector).first().innerText();
const follow = (act) => Promise.all([page.waitForEvent("load"), act()]);
const click = (locator) => follow(() => locator.click());
const tab = (name) => click(page.getByRole("navigation", { name: "Repository" }).getByRole("link", { name }));
const note = (name) => visited.set(name, page.url());

async function download(locator) {
  const [file] = await Promise.all([page.waitForEvent("download"), locator.click()]);
  return readFileSync(await file.path(), "utf8");
}

test("a stranger sees nothing, signs in, and finds the repository", async () => {
  await page.goto(DASHBOARD);
  assert.match(await text("main"), /Nothing to show yet/);
  await click(link("Sign in with GitHub"));
  note("repositories");
  assert.match(await text(".repository"), /acme\/llvm-project[^]*1 error[^]*static[^]*shared[^]*dylib[^]*cross/);
  await click(link("acme/llvm-project"));
  note("overview");
  assert.match(await text(".legend"), /unused-link[^]*duplicate-runtime [1-9]/);
  assert.ok((await page.locator(".chart .area").last().boundingBox()).height > 20);
  await click(link("30 days"));
  assert.match(page.url(), /days=30$/);
});

test("filters are kept in the address, and the export obeys them", async () => {
  await tab("Findings");
  note("findings");
  await click(link(/^fixed/));
  await page.getByLabel("Search").fill("mlirir");
  await page.getByLabel("Configuration").selectOption("cross");
  await click(button("Filter"));
  await page.goto(page.url());
  assert.equal(await page.getByLabel("Search").inputValue(), "mlirir");
  assert.match(await text(".rows"), /^fixed[^]*unknown-target/);
  const lines = (await download(link("CSV"))).trimEnd().split("\r\n");
  assert.equal(lines.length - 1, await page.locator(".rows > li").count());

  await page.getByLabel("Search").fill("no such thing");
  await click(button("Filter"));
  await click(link("Clear the filters"));
  assert.ok((await page.locator(".rows > li").count()) > 10);
});

test("a finding is explained, ignored and reopened, and another fixed, by keyboard alone", async () => {
  const reach = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((it) => it === document.activeElement)); presses++) {
      assert.ok(presses < 100, "the Tab key never gets there");
      await page.keyboard.press("Tab");
    }
  };
  const press = async (locator) => {
    await reach(locator);
    await follow(() => page.keyboard.press("Enter"));
  };
  await tab("Overview");
  await reach(link("Skip to the content"));
  await page.keyboard.press("Enter");
  await press(page.locator("a.message").first());
  note("finding");
  assert.equal(await text("mark"), "Polly");
  assert.match(await page.locator(".picture").textContent(), /LLVMPolly[^]*LLVM(Support|Core)/);
  assert.match(await download(link("Download")), /^\+target_link_libraries\(LLVMPolly/m);

  await reach(page.getByLabel("Reason to ignore it"));
  await page.keyboard.type("Never loaded <here>");
  await follow(() => page.keyboard.press("Enter"));
  assert.equal(await text(".notice"), "Ignored: Never loaded <here>");
  await press(button("Reopen"));
  assert.match(await text(".timeline"), /Reopened by maintainer[^]*Ignored[^]*Appeared in[^]*Fixed in[^]*Share code/);

  await press(link("Findings"));
  await press(link(/size9.*PollyISL/));
  await press(button("Open a fix pull request"));
  for (const end = Date.now() + PATIENCE; /being made/.test(await text(".notice")) && Date.now() < end; ) {
    await page.waitForTimeout(300);
    await page.reload();
  }
  assert.match(await text(".notice"), /A pull request with the fix was opened/);
});

test("a pull request shows what each push brought", async () => {
  await tab("Pull requests");
  note("pulls");
  await click(link("#1 A change"));
  note("pull");
  const pushes = await page.locator(".run").allInnerTexts();
  assert.equal(pushes.length, 2);
  assert.match(pushes[0], /New[^]*unknown-target[^]*in all/);
  assert.match(pushes[1], /New[^]*lost-variable/);
  await click(page.locator(".run").last().locator("a.message").first());
  note("scopes");
  assert.ok((await page.locator(".scope .scope").count()) > 0);
  await tab("Runs");
  note("runs");
  await click(link("Start the fork"));
  note("run");
});

test("a target's picture leads to its neighbours, and a backend has its page", async () => {
  await tab("Targets");
  note("targets");
  await page.getByLabel("Name").fill("llvmcore");
  await click(button("Search"));
  await click(link("LLVMCore"));
  note("target");
  assert.match(await text("table"), /LLVMSupport[^]*llvm\/lib\/CMakeLists.txt:10/);
  await click(page.locator(".picture a", { hasText: "LLVMSupport" }));
  assert.equal(await text("h1"), "LLVMSupport");
  await tab("Backends");
  note("backends");
  await click(link("Toy"));
  note("backend");
  assert.match(await text("main"), /Missing[^]*width[^]*case Triple::ash[^]*Done[^]*Footprint: \d+ file/);
  await page.goto(`${DASHBOARD}/nothing`);
  note("error");
});

test("every page fits a phone, and is accessible in light and in dark", async () => {
  assert.equal(visited.size, 14);
  const faults = [];
  for (const [name, url] of visited) {
    for (const [colorScheme, viewport, background] of [["light", DESK, 246], ["dark", PHONE, 13]]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      await page.goto(url);
      assert.match(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), RegExp(`\\(${background},`));
      if ((await page.evaluate(() => document.documentElement.scrollWidth)) > viewport.width) faults.push(`${name} is too wide`);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => axe.run({ runOnly: ["wcag2a", "wcag2aa"], preload: false }));
      faults.push(...violations.map((it) => `${name}, ${colorScheme}: ${it.help}: ${it.nodes[0].html}`));
      await page.screenshot({ path: `${SCREENSHOTS}/${name}-${colorScheme}.png`, fullPage: true, caret: "initial" });
    }
  }
  assert.deepEqual([...faults, ...complaints], []);
});

test("signing out hides the repository again", async () => {
  await page.goto(visited.get("finding"));
  await click(button("Sign out"));
  assert.equal((await page.goto(visited.get("finding"))).status(), 404);
});
