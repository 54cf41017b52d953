// The server's state arrives over one socket. Actions are requests of their own.

/** @import { Problem } from "./types.js" */
import { refresh, setUi, state, ui } from "./store.js";

const RETRY_MS = 500;
const SILENCE_MS = 6000; // the server speaks every two seconds, even with nothing to say

const token = takeToken();
/** @type {WebSocket | null} */
let socket = null;
/** @type {{version: number, resolve: () => void}[]} */
let waiting = [];

/** Move the token out of the address, where a screenshot or a bookmark would show it. */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given) {
    localStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname + location.hash);
  }
  return localStorage.getItem("token") ?? "";
}

export class Refusal extends Error {
  /** @param {Problem} problem @param {number} [status] */
  constructor(problem, status) {
    super(problem.message);
    this.problem = problem;
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Refusal({ message: "The server does not answer. Is `dtnd serve` still running?" });
  });
  if (!response.ok) throw new Refusal(await response.json(), response.status);
  return response;
}

/** Follow the server's state, and keep trying for as long as it is away. @param {() => void} told */
export function connect(told) {
  const mine = new WebSocket(`ws://${location.host}/api/live?token=${encodeURIComponent(token)}`);
  let silence = setTimeout(lose, SILENCE_MS);
  socket = mine;
  mine.onclose = lose;
  mine.onmessage = (message) => {
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    Object.assign(state, JSON.parse(message.data));
    ui.connection = "open";
    release(state.version);
    told();
    refresh();
  };

  async function lose() {
    clearTimeout(silence);
    mine.onclose = mine.onmessage = null;
    mine.close();
    release(Number.POSITIVE_INFINITY);
    if (state.version) setUi({ connection: "lost" });
    const error = await request("version").then(
      () => null,
      (refusal) => refusal,
    );
    setUi({ connection: error?.status === 401 ? "refused" : "lost" });
    if (error?.status !== 401) setTimeout(() => connect(told), RETRY_MS);
  }
}

/** @param {number} version */
function release(version) {
  for (const waiter of waiting) if (waiter.version <= version) waiter.resolve();
  waiting = waiting.filter((waiter) => waiter.version > version);
}

/** Held jogs go over the socket, so that the server halts them when it drops. @param {unknown} jog */
export function sendJog(jog) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(jog));
}

/**
 * Ask for an action. It resolves once `state` shows the effect, and throws a refusal.
 * @param {string} action @param {object} [body]
 */
export async function call(action, body = {}) {
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const { result, version } = await (await request(action, { method: "POST", body: sent })).json();
  if (ui.connection === "open" && state.version < version) {
    await new Promise((resolve) => waiting.push({ version, resolve: () => resolve(null) }));
  }
  return result;
}

/** As `call`, but a refusal is shown. @param {string} action @param {object} [body] */
export function act(action, body) {
  setUi({ toast: null });
  return shown(call(action, body));
}

/** @template T @param {Promise<T>} work @returns {Promise<T | undefined>} */
export async function shown(work) {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    setUi({ toast: { ...error.problem, isError: true } });
    return undefined;
  }
}

/**
 * For sliders: one request at a time, and of those that wait only the newest.
 * @returns {(action: string, body: object) => Promise<void>}
 */
export function newestOnly() {
  /** @type {[string, object] | null} */
  let next = null;
  /** @type {Promise<void> | null} */
  let running = null;
  async function drain() {
    while (next) {
      const now = next;
      next = null;
      await act(...now);
    }
    running = null;
  }
  return (action, body) => {
    next = [action, body];
    running ??= drain();
    return running;
  };
}

/** @param {string} path @param {string} name */
export async function download(path, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request(path)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
