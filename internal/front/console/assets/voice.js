// The button beside a prompt that dictates into it.
let dictation;

document.addEventListener("click", async ({ target }) => {
  const button = target.closest?.("[data-dictates]");
  if (!button) return;
  const { dictate, joined } = await import("../media/recorder.js");
  if (dictation) return dictation.stop();
  const problem = button.nextElementSibling;
  problem.textContent = "";
  dictation = dictate(new URL("../media/voice", import.meta.url).href, (state) => {
    button.textContent = button.dataset[state];
    button.dataset.state = state;
  });
  const watch = setInterval(() => button.isConnected || dictation.cancel(), 500); // no unseen recording
  const said = await dictation.text.catch((error) => void (problem.textContent = error.message));
  clearInterval(watch);
  dictation = undefined;
  const field = document.getElementById(button.dataset.dictates);
  if (!said || !field) return;
  field.value = joined(field.value, said);
  field.focus();
});
