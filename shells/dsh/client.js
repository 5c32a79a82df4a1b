// The browser's half of the bundle: a settings section, a tab in each conversation, a link
// in the sidebar, the companion, voice input, and a way to delete a conversation. dsh loads it as one plain script.
/** @type {any} */ (window).__ModuleLoader__.load({
  id: "outrigger-dsh",
  /** @param {(name: string) => any} load */
  factory(load) {
    const { createElement: element, useEffect, useRef, useState, useSyncExternalStore } = load("react");
    const base = "/outrigger/console/";
    const sail = "M11 3v12H4C5.5 10 8 6 11 3zM2 18h13l-2 3H5zM13 15c2-1.5 5-1 6.5 3M17 21h5l.5-2.5h-6z";

    /**
     * @param {string} page
     * @param {object} style
     */
    const frame = (page, style) =>
      element("iframe", { src: base + page, title: "Outrigger", allow: "clipboard-write *", style: { width: "100%", border: 0, display: "block", ...style } });

    /** @param {{wide: boolean}} props */
    const link = ({ wide }) =>
      element(
        "a",
        {
          href: base, target: "_blank", rel: "noopener", title: "Outrigger", "aria-label": "Outrigger console",
          style: { display: "flex", flex: 1, alignItems: "center", gap: 8, padding: wide ? "8px 6px" : 9, color: "inherit", fontSize: 14, textDecoration: "none" },
        },
        element("svg", { width: 17, height: 17, viewBox: "0 0 24 24", fill: "none", stroke: "currentColor", strokeWidth: 1.7, strokeLinejoin: "round" }, element("path", { d: sail })),
        wide && "Outrigger",
      );

    /** @type {(en: string, zh: string) => string} */
    const say = (en, zh) => (document.documentElement.lang.startsWith("zh") ? zh : en);

    /** @type {Record<string, [string, string, string]>} each pose's labels, and the boat's face and what it holds */
    const poses = {
      resting: ["Resting", "休息中", "M7 11h2m3 0h2M18 3h4l-4 4h4"],
      thinking: ["Thinking", "思考中", "M9 10v1m5-1v1M18 6h0m2.5-2h0M23 2h0"],
      answering: ["Answering", "回答中", "M8 10v1m5-1v1M9.5 13.5h2M18 3h5M18 6h4"],
      reading: ["Reading", "阅读中", "M8 11v1m5-1v1M17 4a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M21.5 6l1.5 2"],
      editing: ["Editing", "编辑中", "M8 11v1m5-1v1M17 8l1-3 4-4 1.5 1.5-4 4z"],
      running: ["Running a tool", "运行工具中", "M8 10v1m5-1v1M17 2l2.5 2L17 6m4 1h2"],
      waiting: ["Waiting for you", "等待你的回应", "M8 9v2m5-2v2M19 2c3-2 5 1 2 3v1m0 2.5h0"],
      stuck: ["Stuck", "遇到问题", "M7 9l2 2m0-2l-2 2m5-2l2 2m0-2l-2 2M21 1v5m0 2.5h0"],
    };

    /** @param {any} session dsh's snapshot of a conversation */
    function poseOf({ pending, running, runningCalls, partial, lastAgentError, nodes }) {
      if (pending.length > 0) return "waiting";
      if (!running) return lastAgentError || nodes.at(-1)?.kind === "turn-error" ? "stuck" : "resting";
      const block = partial?.blocks.at(-1);
      const tool = runningCalls.at(-1)?.name ?? (block?.kind === "reasoning" && /^▸ (\S+)/.exec(block.text)?.[1]); // an engine's step
      if (!tool) return block?.kind === "text" ? "answering" : "thinking";
      return /^(read|glob|grep|view)/i.test(tool) ? "reading" : /write|edit|patch/i.test(tool) ? "editing" : "running";
    }

    // Both seats show this one value, so they cannot differ.
    const shown = { pose: "resting", seats: new Set() };
    /** @param {string} pose */
    function strike(pose) {
      shown.pose = pose;
      for (const draw of shown.seats) draw();
    }
    /** @param {() => void} draw */
    function sit(draw) {
      shown.seats.add(draw);
      return () => shown.seats.delete(draw);
    }

    /** @param {{labelled: boolean, style: object, role: string}} props */
    function Companion({ labelled, style, role }) {
      const pose = useSyncExternalStore(sit, () => shown.pose);
      const [en, zh, face] = poses[pose];
      const drawing = { width: 22, height: 22, viewBox: "0 0 24 24", fill: "none", stroke: "currentColor", strokeWidth: 1.5, strokeLinecap: "round", strokeLinejoin: "round" };
      return element(
        "div",
        { role, title: say(en, zh), "aria-label": `Outrigger: ${say(en, zh)}`, style: { display: "flex", alignItems: "center", gap: 6, fontSize: 13, color: "var(--dsw-alias-label-secondary)", ...style } },
        element("svg", { ...drawing, "aria-hidden": true, style: { flex: "none" } }, element("path", { d: `M4 16V11a6.5 6.5 0 0 1 13 0v5zM2 19h17l-2.5 3h-12z${face}` })),
        labelled && say(en, zh),
      );
    }

    /**
     * Draws nothing. It sits in the header, which stays when a card takes the composer's place.
     * @param {any} props
     */
    function Watcher({ useSession }) {
      const pose = useSession(poseOf);
      useEffect(() => {
        strike(pose);
        return () => strike("resting");
      }, [pose]);
      return null;
    }

    /** @param {{sessionId: string}} props */
    function Delete({ sessionId }) {
      const [problem, setProblem] = useState("");
      useEffect(() => setProblem(""), [sessionId]);
      async function onClick() {
        if (!confirm(say("Delete this conversation for good? If it is running, it is stopped first.", "永久删除此会话？正在运行的会话会先被停止。"))) return;
        const request = fetch("/outrigger/delete", { method: "POST", body: JSON.stringify({ id: sessionId }) });
        const failure = await request.then((response) => (response.ok ? "" : response.text()), String);
        if (failure) setProblem(failure);
        else if (sessions()?.list.getSnapshot().current === sessionId) sessions().clear();
      }
      const style = { minHeight: 32, padding: "0 10px", border: 0, background: "none", color: "var(--dsw-alias-label-secondary)", font: "inherit", fontSize: 13, cursor: "pointer" };
      return element(
        "span",
        null,
        element("button", { type: "button", onClick, style, "aria-label": say("Delete conversation", "删除会话") }, say("Delete", "删除")),
        problem && element("span", { role: "alert", style: { fontSize: 13, color: "var(--dsw-alias-state-error-primary)" } }, problem),
      );
    }

    /** @type {Promise<any> | undefined} the recorder, which is not served while speech is switched off */
    let recorder;
    const recorderPath = "/outrigger/voice/recorder.js";

    /** @param {any} props */
    function Voice({ useInput, inputActions }) {
      const [state, setState] = useState("absent");
      const [problem, setProblem] = useState("");
      const { current } = useRef({});
      current.draft = useInput((/** @type {any} */ input) => input.draft);
      useEffect(() => {
        (recorder ??= import(recorderPath)).then(() => setState("idle"), () => {});
        return () => current.dictation?.cancel();
      }, [inputActions]);
      async function onClick() {
        if (state !== "idle") return current.dictation.stop();
        const { dictate, joined } = await recorder;
        setProblem("");
        current.dictation = dictate("/outrigger/voice", setState);
        const said = await current.dictation.text.catch((/** @type {Error} */ error) => setProblem(error.message));
        if (said) inputActions.setDraft(joined(current.draft, said));
      }
      if (state === "absent") return null;
      const label = state === "idle" ? say("Dictate", "语音输入") : state === "recording" ? say("Stop recording", "停止录音") : say("Transcribing…", "转写中…");
      const color = `var(--dsw-alias-${state === "recording" ? "state-error-primary" : "label-secondary"})`;
      const style = { display: "flex", alignItems: "center", gap: 4, minHeight: 32, padding: "0 8px", border: 0, background: "none", color, font: "inherit", fontSize: 13, cursor: "pointer" };
      const drawing = { width: 16, height: 16, viewBox: "0 0 24 24", fill: "none", stroke: "currentColor", strokeWidth: 1.8, strokeLinecap: "round", "aria-hidden": true };
      return element(
        "span",
        { style: { display: "flex", alignItems: "center" } },
        problem && element("span", { role: "alert", style: { fontSize: 12, maxWidth: 320, color: "var(--dsw-alias-state-error-primary)" } }, problem),
        element("button", { type: "button", onClick, style, title: label, "aria-label": label },
          element("svg", drawing, element("path", { d: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3" })), state !== "idle" && label),
      );
    }

    /** @type {() => any} dsh's list of conversations */
    let sessions;
    const strip = { boxSizing: "border-box", width: "100%", maxWidth: "var(--dsh-composer-card-max-width)", margin: "0 auto", padding: "0 16px 4px" };
    /** @type {[slot: string, id: string, view: (props: any) => unknown][]} */
    const views = [
      ["settings.section", "outrigger", () => frame("", { height: "100%", minHeight: 560, borderRadius: 12 })],
      ["conversation.view", "outrigger", ({ sessionId }) => frame(`requests?${new URLSearchParams({ conversation: sessionId })}`, { flex: 1, minHeight: "60vh" })],
      ["sidebar.footer.action", "outrigger", ({ wide }) =>
        element("div", { style: { flex: 1 } }, element(Companion, { role: "img", labelled: wide, style: { padding: wide ? "4px 4px" : 7 } }), link({ wide }))],
      ["conversation.input.dock", "outrigger", () => element(Companion, { role: "status", labelled: true, style: strip })],
      ["conversation.input.right", "outrigger-voice", Voice],
      ["conversation.session.header.actions", "outrigger-watcher", Watcher],
      ["conversation.session.header.utilities", "outrigger-delete", Delete],
    ];
    return {
      inject: ["slots"],
      /** @param {any} ctx */
      apply(ctx) {
        sessions = () => ctx.get("sessions");
        for (const [name, id, view] of views) {
          ctx.slots.inject(name, () => ctx.slots.register({ name, id, order: 50, label: () => "Outrigger" }, view));
        }
      },
    };
  },
});
