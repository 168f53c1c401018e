// Requests to the service. A refusal becomes an error whose message is the problem's detail.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const get = (path, query = {}) => send("GET", withQuery(path, query));
export const post = (path, body) => send("POST", path, body);
export const patch = (path, body) => send("PATCH", path, body);
export const remove = (path) => send("DELETE", path);

/** Empty values are left out. */
export function withQuery(path, query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text ? `${path}?${text}` : path;
}

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  // fetch refuses a relative address if the page's own holds a password.
  const response = await fetch(location.origin + path, { method, ...content }).catch(() => {
    const hint = body instanceof FormData ? " If the file has changed since you chose it, choose it again." : "";
    throw new ApiError(`The service does not answer. Is it still running?${hint}`);
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  const detail = isProblem ? (await response.json()).detail : `The answer has the status ${response.status}.`;
  throw new ApiError(detail, response.status);
}
