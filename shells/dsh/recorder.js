// Voice input in a browser, for dsh's page and for the console. What is said goes out
// as WAV, the one format that every Whisper server takes.

const rate = 16_000;
const longestMillis = 10 * 60_000;

/**
 * Records until it is stopped, and has the server at address transcribe that.
 * @param {string} address
 * @param {(state: "recording" | "transcribing" | "idle") => void} show
 * @param {Record<string, string>} [headers]
 */
export function dictate(address, show, headers) {
  /** @type {(wanted: boolean) => void} */
  let end = () => {};
  const ended = new Promise((resolve) => (end = resolve));
  async function run() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    const recorder = new MediaRecorder(stream);
    /** @type {Promise<Blob>} */
    const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    recorder.start();
    show("recording");
    const limit = setTimeout(end, longestMillis, true);
    const wanted = await ended;
    clearTimeout(limit);
    recorder.stop();
    for (const track of stream.getTracks()) track.stop();
    if (!wanted) return "";
    show("transcribing");
    const audio = await new OfflineAudioContext(1, 1, rate).decodeAudioData(await (await recorded).arrayBuffer()).catch(() => undefined);
    if (!audio) return ""; // it was stopped before the first sound
    const body = new FormData();
    body.set("file", wav(audio.getChannelData(0)), "voice.wav");
    const response = await fetch(address, { method: "POST", headers, body });
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(answer.problem ?? `The server answered ${response.status}.`);
    return answer.text.replace(/\s+/g, " ").trim();
  }
  return { stop: () => end(true), cancel: () => end(false), text: run().finally(() => show("idle")) };
}

/**
 * @param {string} draft
 * @param {string} said
 */
export function joined(draft, said) {
  return /\S$/.test(draft) ? `${draft} ${said}` : draft + said;
}

/** @param {Float32Array} samples */
function wav(samples) {
  const sound = Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 0x7fff);
  const format = [new Uint32Array([16]), new Uint16Array([1, 1]), new Uint32Array([rate, rate * 2]), new Uint16Array([2, 16])];
  return new Blob(["RIFF", new Uint32Array([36 + sound.byteLength]), "WAVEfmt ", ...format, "data", new Uint32Array([sound.byteLength]), sound]);
}
