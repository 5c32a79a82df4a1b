// What the console's pages do without the server: signing in, copying, and showing
// that a request is under way or was refused. htmx does the rest.

const keyName = "outrigger-key";

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * @param {string} name
 * @param {(ctx: any, event: Event) => void} listener is given htmx's state of the request
 */
const onHtmx = (name, listener) =>
  document.addEventListener(`htmx:${name}`, (event) => listener(/** @type {CustomEvent} */ (event).detail.ctx, event));

/**
 * Spends a one-time link. The cookie and the key that it gives are one session.
 * @param {string} link
 */
async function enter(link) {
  const code = link.trim().split("#enter=").at(-1) ?? "";
  const response = await fetch("/console/enter", { method: "POST", body: new URLSearchParams({ code }) });
  const text = await response.text();
  if (response.ok) {
    localStorage.setItem(keyName, text);
    location.reload();
  } else {
    Object.assign(byId("not-entered") ?? {}, { textContent: text, hidden: false });
  }
}

function followLink() {
  const link = location.hash;
  if (!link.startsWith("#enter=")) return;
  history.replaceState(null, "", location.pathname);
  enter(link);
}
followLink();
addEventListener("hashchange", followLink);
addEventListener("storage", () => byId("signed-out") && location.reload()); // another tab has signed in
byId("enter")?.addEventListener("submit", (event) => {
  event.preventDefault();
  enter(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("link")));
});

document.documentElement.classList.toggle("framed", window.top !== window);

/** How many posts are under way, and when the last one ended. */
const posts = { open: 0, ended: 0 };

onHtmx("config:request", (ctx, event) => {
  ctx.request.headers["Outrigger-Key"] = localStorage.getItem(keyName) ?? "";
  ctx.began = performance.now();
  const question = ctx.request.body.get("confirm");
  const idlePoll = ctx.sourceElement.matches("[data-live]") && document.hidden;
  if (idlePoll || (question && !confirm(question))) event.preventDefault();
});

onHtmx("before:request", (ctx) => {
  if (ctx.request.method !== "POST" || ctx.sourceElement.matches("[data-live]")) return;
  ctx.sourceElement.setAttribute("aria-busy", "true");
  ctx.counted = ctx.target.id === "app";
  if (ctx.counted) posts.open++;
});

// A poll that overlaps an action may hold the state from before it, and one that
// fails holds no state at all.
onHtmx("after:request", (ctx, event) => {
  const stale = posts.open > 0 || ctx.began < posts.ended || ctx.response.status === 422;
  if (ctx.sourceElement.matches("[data-live]") && stale) event.preventDefault();
});

// A merge spares the field in focus, which must then still be checked against the value
// that it was typed over. Only its own refusal shows the user a newer one.
onHtmx("after:request", (ctx) => {
  const was = document.querySelector("form:has(input:focus, textarea:focus) [name=was]");
  if (was instanceof HTMLInputElement && was.form !== ctx.sourceElement) ctx.spared = { was, value: was.value };
});
onHtmx("finally:request", ({ spared }) => {
  if (spared) spared.was.value = spared.value;
});

// When a merge takes away the control in focus, focus goes to what held it. It never goes
// to another control, where a second Enter could agree to something.
onHtmx("after:request", (ctx) => {
  ctx.holders = [...document.querySelectorAll('[tabindex="-1"]:focus-within')].reverse();
});
onHtmx("finally:request", (ctx) => {
  if (!document.activeElement?.matches("body, :disabled")) return;
  const holders = (ctx.holders ?? []).map((/** @type {HTMLElement} */ holder) => byId(holder.id) ?? holder);
  holders.find((/** @type {HTMLElement} */ holder) => holder.isConnected)?.focus({ preventScroll: true });
});

onHtmx("finally:request", (ctx) => {
  if (ctx.counted) Object.assign(posts, { open: posts.open - 1, ended: performance.now() });
  const form = ctx.sourceElement;
  form.removeAttribute("aria-busy");
  if (ctx.status.includes("AbortError")) return;
  Object.assign(byId("offline") ?? {}, { hidden: Boolean(ctx.response) || !ctx.status.startsWith("error") });
  if (!ctx.counted || !(form instanceof HTMLFormElement)) return;
  document.documentElement.lang = byId("app")?.lang ?? "en";
  document.title = `${document.querySelector(".side [aria-current]")?.textContent?.trim()} · Outrigger`;
  const refused = !ctx.response || ctx.response.status >= 400;
  if (!refused && form.parentElement instanceof HTMLDetailsElement) {
    form.parentElement.open = false;
    form.parentElement.querySelector("summary")?.focus(); // which follows a card that has moved
  }
  // What was typed stays to be mended, but a choice must not look as if it had been made.
  if (!refused || form.querySelector("[data-instant]")) form.reset();
  const fields = form.querySelectorAll("input:not([type=hidden]), textarea");
  if (fields.length === 1) fields[0].ariaInvalid = refused ? "true" : null;
});

// A drawing that is too wide opens on the symbol that it is about.
onHtmx("finally:request", (ctx) => {
  const box = ctx.sourceElement.querySelector(".drawing [aria-current]");
  const drawing = box?.closest(".drawing");
  if (drawing) drawing.scrollLeft += middle(box) - middle(drawing);
});

/** @param {Element} element */
function middle(element) {
  const { left, right } = element.getBoundingClientRect();
  return (left + right) / 2;
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.matches("[data-instant]")) target.form?.requestSubmit();
});

document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey, isComposing }) => {
  const sends = key === "Enter" && (ctrlKey || metaKey) && !isComposing;
  if (sends && target instanceof HTMLTextAreaElement && target.matches("[data-sends]")) target.form?.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches("[data-dismiss]")) target.closest(".notice")?.remove();
  const { copy, done } = target.dataset;
  if (!copy || !done || target.textContent === done) return;
  await navigator.clipboard.writeText(copy);
  const label = target.textContent;
  target.textContent = done;
  setTimeout(() => (target.textContent = label), 1500);
});
