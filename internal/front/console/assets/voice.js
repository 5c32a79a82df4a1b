// The button beside a prompt that dictates into it.
const recorderPath = "../media/recorder.js";
/** @type {any} */
let dictation;

document.addEventListener("click", async ({ target }) => {
  const button = /** @type {any} */ (target).closest?.("[data-dictates]");
  if (!button) return;
  const { dictate, joined } = await import(recorderPath);
  if (dictation) return dictation.stop();
  const problem = button.nextElementSibling;
  problem.textContent = "";
  /** @param {string} state */
  function show(state) {
    button.dataset.state = state;
    button.textContent = button.dataset[state];
  }
  dictation = dictate(new URL("../media/voice", import.meta.url).href, show, { "Outrigger-Key": localStorage.getItem("outrigger-key") ?? "" });
  const watch = setInterval(() => button.isConnected || dictation.cancel(), 500); // no unseen recording
  const said = await dictation.text.catch((/** @type {Error} */ error) => void (problem.textContent = error.message));
  clearInterval(watch);
  dictation = undefined;
  const field = /** @type {HTMLTextAreaElement | null} */ (document.getElementById(button.dataset.dictates));
  if (!said || !field) return;
  field.value = joined(field.value, said);
  field.focus();
});
