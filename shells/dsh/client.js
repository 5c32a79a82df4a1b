// The browser's half of the bundle: a settings section, a tab in each conversation,
// and a link in the sidebar. dsh loads it as a plain script.
/** @type {any} */ (window).__ModuleLoader__.load({
  id: "outrigger-dsh",
  /** @param {(name: string) => any} load */
  factory(load) {
    const { createElement: element } = load("react");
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

    const views = {
      "settings.section": () => frame("", { height: "100%", minHeight: 560, borderRadius: 12 }),
      "conversation.view": (/** @type {{sessionId: string}} */ { sessionId }) =>
        frame(`requests?${new URLSearchParams({ conversation: sessionId })}`, { flex: 1, minHeight: "60vh" }),
      "sidebar.footer.action": link,
    };
    return {
      inject: ["slots"],
      /** @param {any} ctx */
      apply(ctx) {
        for (const [name, view] of Object.entries(views)) {
          ctx.slots.inject(name, () => ctx.slots.register({ name, id: "outrigger", order: 50, label: () => "Outrigger" }, view));
        }
      },
    };
  },
});
