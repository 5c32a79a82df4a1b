// Keeps a copy of the model list that the server builds.
import { messageOf } from "../relay.js";

/**
 * @typedef {{provider: string, id: string, name: string}} Model
 * @typedef {{id: string, name: string, models: Model[]}} Group
 */

export const mainGroup = "outrigger";

/** @param {string} group */
export function isOurs(group) {
  return group.split("-")[0] === mainGroup;
}

export class Picker {
  /** @type {{groups: Group[], retry?: object, problem?: string}} the last list that the server gave */
  list = { groups: [] };
  /** Why the server cannot be reached, if it cannot. */
  outage = "";
  onChange = () => {};
  /** @type {Map<string, Model>} */
  #known = new Map();
  #state = "";

  /**
   * @param {import("./server.js").Server} server
   * @param {import("./index.js").Warn} warn
   */
  constructor(server, warn) {
    this.server = server;
    this.warn = warn;
  }

  /**
   * Never fails: without an answer, the last list stands.
   * @param {boolean} start whether a server that has stopped is started
   */
  async refresh(start) {
    try {
      this.list = await this.server.get("/v1/dsh/picker", { start });
      this.outage = "";
    } catch (error) {
      if (start || !this.outage) this.outage = messageOf(error);
      if (start) this.warn(error);
    }
    const state = JSON.stringify([this.list, this.outage]);
    if (state === this.#state) return;
    this.#state = state;
    this.#known = new Map(this.list.groups.flatMap((group) => group.models.map((model) => [model.id, model])));
    this.onChange();
  }

  /** @param {string} id */
  group(id) {
    return this.list.groups.find((group) => group.id === id);
  }

  /**
   * dsh shows a failure in place of the group's rows.
   * @param {string} id
   */
  async rows(id) {
    if (id === mainGroup && !this.group(id)) await this.refresh(true);
    const problem = this.group(id) ? this.list.problem : this.outage;
    if (id === mainGroup && problem) throw new Error(problem);
    return this.group(id)?.models ?? [];
  }

  /**
   * dsh asks before every step, and shows a failure as a refused selection.
   * @param {string} id
   */
  async describe(id) {
    const model = this.#known.get(id) ?? (await this.server.describe(id, "user"));
    this.#known.set(id, model);
    return model;
  }
}
