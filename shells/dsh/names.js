// Of two plugins that want one name, dsh fails the second, and at boot itself too.
// We can do without a name and the other plugin might not, so ours give way.

/** @import { Context, Last, Warn } from "./index.js" */

/**
 * Has us register last: when dsh has booted, or just before it is used.
 * @param {Context} ctx
 * @param {Warn} warn
 * @returns {Last}
 */
export function afterBoot(ctx, warn) {
  /** @type {(() => void)[]} */
  const waiting = [];
  let booted = false;
  function release() {
    booted = true;
    for (const register of waiting.splice(0)) {
      try {
        register();
      } catch (error) {
        warn(error);
      }
    }
  }
  ctx.on("agent/created", release);
  Promise.resolve(ctx.get("loader")?.await?.()).then(release, () => {}); // dsh reports a failed boot
  return (register) => {
    waiting.push(register);
    if (booted) release();
  };
}

/**
 * For plugins that come later still: a registration that dsh refuses is tried
 * again, if we had a name that it wants.
 * @param {Context} ctx
 * @param {any} service
 * @param {string} method the one that registers
 * @param {(wanted: any) => boolean} giveUp is given the method's first argument, and says whether it freed a name
 */
export function giveWay(ctx, service, method, giveUp) {
  const register = service[method];
  service[method] = function (/** @type {unknown[]} */ ...args) {
    try {
      return register.apply(this, args); // "this" tells dsh whose registration it is
    } catch (error) {
      if (!giveUp(args[0])) throw error;
      return register.apply(this, args);
    }
  };
  ctx.effect(() => () => void (service[method] = register));
}
