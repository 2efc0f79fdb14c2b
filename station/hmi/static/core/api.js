// The REST API. Every failure is an ApiError, except that an aborted `signal` gives the browser's AbortError.

const TIMEOUT_S = 30;

export class ApiError extends Error {
  /** `status` is 0 without an answer. `reason` is the PLC's code. `faults` are [{ path, message }], by field. */
  constructor(status, { message, reason = null, faults = [] }) {
    super(message);
    Object.assign(this, { status, reason, faults });
  }
}

export const noAnswer = () => new ApiError(0, { message: "the station does not answer" });

/** path`/users/${name}/role` escapes each value. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** "?a=1", without the empty values; "" if none is left. */
export function queryString(query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Also the `href` of a download. */
export const url = (route, query) => `api/v1${route}${queryString(query)}`;

/** A body is sent as JSON. Options: `query`, `signal`, `timeout_s` and `token`. */
export const api = {
  get: (route, options) => call("GET", route, undefined, options),
  post: (route, body, options) => call("POST", route, body, options),
  put: (route, body, options) => call("PUT", route, body, options),
  delete: (route, options) => call("DELETE", route, undefined, options),
};

/** With `token`, even a null one, the call neither uses nor changes this browser's login. */
async function call(method, route, body, { query, signal, token, timeout_s = TIMEOUT_S } = {}) {
  const headers = {};
  if (body) headers["Content-Type"] = "application/json";
  if (token) headers.Authorization = `Bearer ${token}`;
  const deadline = new AbortController();
  const stop = () => deadline.abort();
  const timer = setTimeout(stop, 1000 * timeout_s);
  signal?.addEventListener("abort", stop);
  let response, answer;
  try {
    signal?.throwIfAborted();
    response = await fetch(url(route, query), {
      method,
      headers,
      body: JSON.stringify(body),
      credentials: token === undefined ? "same-origin" : "omit",
      signal: deadline.signal,
    });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    signal?.throwIfAborted();
    throw noAnswer();
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
  if (!response.ok) throw new ApiError(response.status, answer);
  return answer;
}
